	./$(COMPILER) test/test_nilpy_io_bytesio_read_prints_nothing_not_b.npy $(TESTTMP)/test_nilpy_io_bytesio_read_prints_nothing_not_b26
	$(TESTTMP)/test_nilpy_io_bytesio_read_prints_nothing_not_b26 | diff -u test/test_nilpy_io_bytesio_read_prints_nothing_not_b.expected -

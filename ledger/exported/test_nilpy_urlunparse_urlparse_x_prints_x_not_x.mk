	./$(COMPILER) test/test_nilpy_urlunparse_urlparse_x_prints_x_not_x.npy $(TESTTMP)/test_nilpy_urlunparse_urlparse_x_prints_x_not_x26
	$(TESTTMP)/test_nilpy_urlunparse_urlparse_x_prints_x_not_x26 | diff -u test/test_nilpy_urlunparse_urlparse_x_prints_x_not_x.expected -

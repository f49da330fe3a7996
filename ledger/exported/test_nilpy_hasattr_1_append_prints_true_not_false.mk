	./$(COMPILER) test/test_nilpy_hasattr_1_append_prints_true_not_false.npy $(TESTTMP)/test_nilpy_hasattr_1_append_prints_true_not_false26
	$(TESTTMP)/test_nilpy_hasattr_1_append_prints_true_not_false26 | diff -u test/test_nilpy_hasattr_1_append_prints_true_not_false.expected -

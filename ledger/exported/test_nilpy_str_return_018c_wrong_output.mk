	./$(COMPILER) test/test_nilpy_str_return_018c_wrong_output.npy $(TESTTMP)/test_nilpy_str_return_018c_wrong_output26
	$(TESTTMP)/test_nilpy_str_return_018c_wrong_output26 | diff -u test/test_nilpy_str_return_018c_wrong_output.expected -

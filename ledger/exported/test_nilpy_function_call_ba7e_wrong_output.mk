	./$(COMPILER) test/test_nilpy_function_call_ba7e_wrong_output.npy $(TESTTMP)/test_nilpy_function_call_ba7e_wrong_output26
	$(TESTTMP)/test_nilpy_function_call_ba7e_wrong_output26 | diff -u test/test_nilpy_function_call_ba7e_wrong_output.expected -

	./$(COMPILER) test/test_nilpy_list_lambda_ba7a_wrong_output.npy $(TESTTMP)/test_nilpy_list_lambda_ba7a_wrong_output26
	$(TESTTMP)/test_nilpy_list_lambda_ba7a_wrong_output26 | diff -u test/test_nilpy_list_lambda_ba7a_wrong_output.expected -

	./$(COMPILER) test/test_nilpy_bool_is_c135_wrong_output.npy $(TESTTMP)/test_nilpy_bool_is_c135_wrong_output26
	$(TESTTMP)/test_nilpy_bool_is_c135_wrong_output26 | diff -u test/test_nilpy_bool_is_c135_wrong_output.expected -

	./$(COMPILER) test/test_nilpy_def_d4e8_wrong_output.npy $(TESTTMP)/test_nilpy_def_d4e8_wrong_output26
	$(TESTTMP)/test_nilpy_def_d4e8_wrong_output26 | diff -u test/test_nilpy_def_d4e8_wrong_output.expected -

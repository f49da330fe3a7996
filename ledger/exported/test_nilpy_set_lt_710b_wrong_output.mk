	./$(COMPILER) test/test_nilpy_set_lt_710b_wrong_output.npy $(TESTTMP)/test_nilpy_set_lt_710b_wrong_output26
	$(TESTTMP)/test_nilpy_set_lt_710b_wrong_output26 | diff -u test/test_nilpy_set_lt_710b_wrong_output.expected -

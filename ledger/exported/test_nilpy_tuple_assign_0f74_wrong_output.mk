	./$(COMPILER) test/test_nilpy_tuple_assign_0f74_wrong_output.npy $(TESTTMP)/test_nilpy_tuple_assign_0f74_wrong_output26
	$(TESTTMP)/test_nilpy_tuple_assign_0f74_wrong_output26 | diff -u test/test_nilpy_tuple_assign_0f74_wrong_output.expected -

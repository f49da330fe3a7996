	./$(COMPILER) test/test_nilpy_0_point_5_and_1_prints_false_not_1.npy $(TESTTMP)/test_nilpy_0_point_5_and_1_prints_false_not_126
	$(TESTTMP)/test_nilpy_0_point_5_and_1_prints_false_not_126 | diff -u test/test_nilpy_0_point_5_and_1_prints_false_not_1.expected -

	./$(COMPILER) test/test_nilpy_b_a_find_b_2_prints_2_not_minus_1.npy $(TESTTMP)/test_nilpy_b_a_find_b_2_prints_2_not_minus_126
	($(TESTTMP)/test_nilpy_b_a_find_b_2_prints_2_not_minus_126 || echo "exit code $$?") | diff -u test/test_nilpy_b_a_find_b_2_prints_2_not_minus_1.expected -

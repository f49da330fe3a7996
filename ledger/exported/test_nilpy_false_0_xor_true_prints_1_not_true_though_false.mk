	./$(COMPILER) test/test_nilpy_false_0_xor_true_prints_1_not_true_though_false.npy $(TESTTMP)/test_nilpy_false_0_xor_true_prints_1_not_true_though_false26
	($(TESTTMP)/test_nilpy_false_0_xor_true_prints_1_not_true_though_false26 || echo "exit code $$?") | diff -u test/test_nilpy_false_0_xor_true_prints_1_not_true_though_false.expected -

	./$(COMPILER) test/test_nilpy_path_b_divided_by_stem_prints_nothing_not_b.npy $(TESTTMP)/test_nilpy_path_b_divided_by_stem_prints_nothing_not_b26
	($(TESTTMP)/test_nilpy_path_b_divided_by_stem_prints_nothing_not_b26 || echo "exit code $$?") | diff -u test/test_nilpy_path_b_divided_by_stem_prints_nothing_not_b.expected -

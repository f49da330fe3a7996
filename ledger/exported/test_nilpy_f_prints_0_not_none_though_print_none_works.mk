	./$(COMPILER) test/test_nilpy_f_prints_0_not_none_though_print_none_works.npy $(TESTTMP)/test_nilpy_f_prints_0_not_none_though_print_none_works26
	$(TESTTMP)/test_nilpy_f_prints_0_not_none_though_print_none_works26 | diff -u test/test_nilpy_f_prints_0_not_none_though_print_none_works.expected -

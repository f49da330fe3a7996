	./$(COMPILER) test/test_nilpy_base64_b64encode_b_a_prints_yq_not_b_yq.npy $(TESTTMP)/test_nilpy_base64_b64encode_b_a_prints_yq_not_b_yq26
	($(TESTTMP)/test_nilpy_base64_b64encode_b_a_prints_yq_not_b_yq26 || echo "exit code $$?") | diff -u test/test_nilpy_base64_b64encode_b_a_prints_yq_not_b_yq.expected -

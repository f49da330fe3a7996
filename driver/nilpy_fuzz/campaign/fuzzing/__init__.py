"""Makes programs and compares them: probes, generated batches and mutants."""

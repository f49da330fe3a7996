"""Bounded subprocesses, the CPython oracle, targets, packs and the comparison."""

"""Sees which code of the compiler and of its runtime a program reaches."""

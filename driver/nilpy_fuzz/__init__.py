"""Runs programs under CPython and a compiler, and files one finding for each cause."""

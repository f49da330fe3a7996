"""The tree, its types, and the environment in which it is built."""

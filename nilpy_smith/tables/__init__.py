"""Data: kinds of value, and rows for operations, changes and the library."""

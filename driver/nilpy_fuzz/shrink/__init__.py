"""The reducer: makes a program smaller while it keeps the same failure."""

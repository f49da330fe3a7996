"""Tree -> files."""

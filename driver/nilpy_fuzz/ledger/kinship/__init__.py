"""Rules that take two findings for one cause."""

"""Shrink a divergence, explain it, and tell it from the causes that are known."""

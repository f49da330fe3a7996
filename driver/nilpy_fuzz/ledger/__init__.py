"""Findings on disk, their life cycle, and their export."""

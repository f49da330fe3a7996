"""Findings on disk, their groups, and their life cycle."""

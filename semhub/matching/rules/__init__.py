"""Matching by hand-written rules."""

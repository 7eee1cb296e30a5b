"""Reads and writes match options in all three spellings."""

"""Writes a project's configuration from its files of records, and learns from its records again."""

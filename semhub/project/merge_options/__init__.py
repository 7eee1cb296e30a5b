"""Merge options to and from Smart Mastering XML, its JSON, and Data Hub steps."""

"""The steward's console."""

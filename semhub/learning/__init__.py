"""Match options learned from a table, with no labels."""

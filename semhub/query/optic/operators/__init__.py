"""The steps of a plan, a table per subject. `table.py` gathers them."""

"""The functions of Optic expressions, a table per subject. `table.py` gathers them."""

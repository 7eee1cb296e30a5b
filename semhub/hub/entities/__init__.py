"""Reads entities: their values, lineage and history, and the reasons for them."""

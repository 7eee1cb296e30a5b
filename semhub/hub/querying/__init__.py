"""The views, and what reads them."""

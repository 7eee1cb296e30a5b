"""Which columns of several tables hold the same property."""

"""The read-only PostgreSQL port."""

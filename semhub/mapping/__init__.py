"""Source documents to records of an entity type."""

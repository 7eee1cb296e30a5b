"""Links and decisions to clusters: one pure function of each group of records."""

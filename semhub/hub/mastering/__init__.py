"""From changed facts to changed entities, by recomputing only the groups that they touch."""

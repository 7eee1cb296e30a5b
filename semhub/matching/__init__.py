"""Records to links and clusters."""

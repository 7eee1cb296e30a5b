"""A module for each area of the console. Each exports its `routes`."""

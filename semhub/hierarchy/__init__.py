"""Plans that fold one tree of entities into another."""

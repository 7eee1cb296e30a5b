"""The page that explains a run of `dedupe`."""

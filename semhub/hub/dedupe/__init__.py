"""Masters files or data frames with no project and no store."""

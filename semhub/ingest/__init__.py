"""Users' files to tables and documents."""

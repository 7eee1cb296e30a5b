"""While a server holds a project, commands run in the server and print where they were typed."""

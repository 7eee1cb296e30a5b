"""The steward's console: server-rendered pages over the hub's use cases."""

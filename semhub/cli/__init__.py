"""The command line: decode, call the hub, encode."""

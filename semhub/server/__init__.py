"""The network interfaces: decode, call the hub, encode."""

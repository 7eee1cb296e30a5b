"""Backup, restore and erasure."""

from semhub.hub.operations.operations import Operations

__all__ = ["Operations"]

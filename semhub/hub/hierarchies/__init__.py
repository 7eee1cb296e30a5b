"""Hierarchy merges: plan, review, apply and undo."""

from semhub.hub.hierarchies.merges import Hierarchies

__all__ = ["Hierarchies"]

"""Hierarchy merges."""

from semhub.hub.session import Session


class Hierarchies(Session):
    pass

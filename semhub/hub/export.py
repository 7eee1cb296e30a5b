"""Exports views."""

from semhub.hub.session import Session


class Export(Session):
    pass

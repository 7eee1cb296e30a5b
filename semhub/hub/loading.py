"""Loads records."""

from semhub.hub.session import Session


class Loading(Session):
    pass

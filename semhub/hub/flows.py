"""Runs flows."""

from semhub.hub.session import Session


class Flows(Session):
    pass

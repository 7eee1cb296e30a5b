"""Reads and saves configuration."""

from semhub.hub.session import Session


class Configuration(Session):
    pass

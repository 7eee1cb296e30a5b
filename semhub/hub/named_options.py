"""Mastering with named options."""

from semhub.hub.session import Session


class NamedMastering(Session):
    pass

"""Backup, restore and erasure."""

from semhub.hub.session import Session


class Operations(Session):
    pass

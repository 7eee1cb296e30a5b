"""Lists, filters and counts entities."""

from semhub.hub.session import Session


class Browsing(Session):
    pass

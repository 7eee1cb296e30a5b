"""Documents by URI."""

from semhub.hub.session import Session


class DocumentAccess(Session):
    pass

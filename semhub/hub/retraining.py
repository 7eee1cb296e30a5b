"""Learning again."""

from semhub.hub.session import Session


class Retraining(Session):
    pass

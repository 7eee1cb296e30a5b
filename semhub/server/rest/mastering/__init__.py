"""Smart Mastering's REST extensions, under `/v1/resources/`."""

from semhub.server.rest.mastering.resources import routes

__all__ = ["routes"]

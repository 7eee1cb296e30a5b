"""Lets a request in only with a user's secret, and hands its route the hub as that user sees it."""

import base64
import binascii
from collections.abc import Callable, Collection

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from semhub.hub.hub import Hub
from semhub.model.errors import SemhubError


class UnauthenticatedError(SemhubError):
    code = "UNAUTHENTICATED"


def hub_of(connection: HTTPConnection) -> Hub:
    hub: Hub = connection.scope["user"]
    return hub


def signed_in(hub: Hub, authorization: str) -> Hub | None:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return hub.sign_in(credentials.strip())
    if scheme.lower() == "basic":
        try:
            name, _, secret = base64.b64decode(credentials).decode().partition(":")
        except (binascii.Error, ValueError):
            return None
        return hub.sign_in(secret, name)
    return None


class Access:
    def __init__(
        self,
        app: ASGIApp,
        hub: Hub,
        public: Collection[str],
        refuse: Callable[[HTTPConnection, SemhubError], Response],
    ) -> None:
        self.app, self.hub, self.public, self.refuse = app, hub, public, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] != "lifespan" and scope["path"] not in self.public:
            connection = HTTPConnection(scope)
            scope["user"] = signed_in(self.hub, connection.headers.get("authorization", ""))
            if scope["user"] is None:
                fault = UnauthenticatedError(
                    "this needs a user's secret", "Send it as a Bearer token, or with Basic authentication."
                )
                app = WebSocketClose(1008) if scope["type"] == "websocket" else self.refuse(connection, fault)
        await app(scope, receive, send)

"""Lets a request in only with a user's secret or session, and hands its route the hub as that user sees it."""

import base64
import binascii
from collections.abc import Callable, Collection
from http import HTTPStatus
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from semhub.hub.use_cases import UseCases
from semhub.model.errors import ForbiddenError, SemhubError
from semhub.server.sessions import Sessions

SIGN_IN = "/sign-in"

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# A stored document may be HTML or SVG, and must not run as a page of the signed-in user.
_DEFAULT_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
}


class UnauthenticatedError(SemhubError):
    code = "UNAUTHENTICATED"


def hub_of(connection: HTTPConnection) -> UseCases:
    hub: UseCases = connection.scope["user"]
    return hub


def cookie_name(connection: HTTPConnection) -> str:
    """Browsers share cookies between a host's ports, and two hubs must not sign each other out."""
    _, _, port = connection.headers.get("host", "").rpartition(":")
    return f"semhub-{port}" if port.isdecimal() else "semhub"


def credentials_of(connection: HTTPConnection) -> str:
    """The Authorization header, or else the session's token."""
    return connection.headers.get("authorization") or connection.cookies.get(cookie_name(connection), "")


def is_deliberate(connection: HTTPConnection) -> bool:
    """A browser adds cookies and cached Basic credentials to any site's request, but never a Bearer token."""
    return connection.headers.get("authorization", "").lower().startswith("bearer ")


def signed_in(hub: UseCases, authorization: str) -> UseCases | None:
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


def user_of(hub: UseCases, connection: HTTPConnection) -> UseCases | None:
    """The owner's hub as the request's user sees it now."""
    if authorization := connection.headers.get("authorization"):
        return signed_in(hub, authorization)
    secret = hub.workspace.service(Sessions).cookies.secret(credentials_of(connection))
    return hub.sign_in(secret) if secret else None


class Access:
    def __init__(
        self,
        app: ASGIApp,
        hub: UseCases,
        public: Collection[str],
        refuse: Callable[[HTTPConnection, SemhubError], Response],
    ) -> None:
        self.app, self.hub, self.public, self.refuse = app, hub, public, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app if scope["type"] == "lifespan" else self._admit(HTTPConnection(scope))
        await app(scope, receive, send_guarded)

    def _admit(self, connection: HTTPConnection) -> ASGIApp:
        scope, fault = connection.scope, None
        if scope.get("method") not in _SAFE_METHODS and _is_forged(connection):
            fault = ForbiddenError("this request comes from another site's page", "Send a Bearer token.")
        if scope["path"] not in self.public:
            try:
                scope["user"] = user_of(self.hub, connection)
            except SemhubError as refusal:
                return self._refusal(connection, refusal)
            if scope["user"] is None:
                return self._challenge(connection)
        return self._refusal(connection, fault) if fault else self.app

    def _challenge(self, connection: HTTPConnection) -> ASGIApp:
        scope, headers = connection.scope, connection.headers
        is_browser = scope["type"] == "http" and "text/html" in headers.get("accept", "")
        if is_browser and "authorization" not in headers:
            wanted = f"{quote(scope['path'])}?{scope['query_string'].decode('latin-1')}".rstrip("?")
            query = f"?{urlencode({'next': wanted})}" if scope["method"] == "GET" and wanted != "/" else ""
            return RedirectResponse(SIGN_IN + query, HTTPStatus.SEE_OTHER)
        fix = "Send the secret as a Bearer token, or with Basic authentication."
        problem = (
            "no user has these credentials" if "authorization" in headers else "this needs a user's secret"
        )
        return self._refusal(connection, UnauthenticatedError(problem, fix))

    def _refusal(self, connection: HTTPConnection, fault: SemhubError) -> ASGIApp:
        return (
            WebSocketClose(1008)
            if connection.scope["type"] == "websocket"
            else self.refuse(connection, fault)
        )


def _is_forged(connection: HTTPConnection) -> bool:
    """Browsers say where each write and WebSocket comes from, and no page can change that. Programs say nothing."""
    headers = connection.headers
    if is_deliberate(connection):
        return False
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    if (origin := headers.get("origin")) is None:
        return False
    return origin.partition("://")[2].lower() != headers.get("host", "").lower() or origin == "null"

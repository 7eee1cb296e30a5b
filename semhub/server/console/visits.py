"""One request of a signed-in user: its fields, its hub, and the ways to answer it."""

import hmac
from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from semhub.hub.browsing.exploring import Exploring
from semhub.hub.outcome import Outcome
from semhub.model.access import Role
from semhub.model.errors import ConfigError, ForbiddenError, NotFoundError, SemhubError
from semhub.server.access import credentials_of, hub_of, is_deliberate
from semhub.server.console.desks import Desks, Notice
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import render, url
from semhub.server.faults import status_of
from semhub.server.sessions import Sessions

_MAX_FIELDS = 10_000
_MAX_FIELD_BYTES = 16 * 2**20


class Visit:
    def __init__(self, request: Request, fields: Fields) -> None:
        self.request, self.fields, self.hub = request, fields, hub_of(request)
        self.explorer = Exploring.of(self.hub)
        self.token = self.hub.workspace.service(Sessions).form_token(credentials_of(request))
        self.desk = self.hub.workspace.service(Desks).of(self.token)
        self.is_partial = "x-partial" in request.headers
        """Whether our script asked, to put the answer inside the page that it is on."""

    def __getitem__(self, name: str) -> str:
        """A part of the path."""
        return str(self.request.path_params[name])

    def may(self, role: Role) -> bool:
        return self.hub.principal.has(role)

    def here(self, **changes: object) -> str:
        """This page's address, with some parameters changed. A preview is asked for anew on each page."""
        query = self.request.query_params
        _, *segments = self.request.scope["path"].split("/")
        return url(
            "", *segments, **({name: query.getlist(name) for name in query if name != "preview"} | changes)
        )

    def page(self, template: str, status: HTTPStatus = HTTPStatus.OK, /, **context: Any) -> Response:
        notice = None
        if not self.is_partial:
            notice, self.desk.notice = self.desk.notice, None
        return render(self.request, template, status, visit=self, notice=notice, **context)

    def done(
        self, address: str, text: str = "", outcome: Outcome | None = None, undo: Sequence[int] = ()
    ) -> Response:
        """Sends the browser on to a page, which says what was done."""
        if text:
            self.desk.notice = Notice(text, [*outcome.failures, *outcome.warnings] if outcome else (), undo)
        if self.is_partial:
            return Response(status_code=HTTPStatus.NO_CONTENT, headers={"Location": address})
        return RedirectResponse(address, HTTPStatus.SEE_OTHER)

    def back(self, default: str, **changes: object) -> str:
        """The page that a form names as its own, with some parameters added."""
        return str(URL(local(self.fields.text("back"), default)).include_query_params(**changes))


Handler = Callable[[Visit], Response]


def local(address: str, default: str) -> str:
    """The address, unless a browser could take it for another site's."""
    is_plain = address.isascii() and address.isprintable() and "\\" not in address
    return address if is_plain and address.startswith("/") and not address.startswith("//") else default


def page(path: str, handler: Handler, role: Role = Role.READER) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(_answer, handler, role, request, Fields(request.query_params))

    return Route(path, endpoint, methods=["GET"])


def action(path: str, handler: Handler, role: Role) -> Route:
    async def endpoint(request: Request) -> Response:
        async with request.form(max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD_BYTES) as form:
            return await run_in_threadpool(
                _answer, partial(_from_our_form, handler), role, request, Fields(form)
            )

    return Route(path, endpoint, methods=["POST"])


async def no_such_page(request: Request, _: Exception) -> Response:
    """For an address that no route has. Only a browser gets a page."""

    def refuse(visit: Visit) -> Response:
        raise NotFoundError("there is no page at this address", "Choose one from the menu.")

    if "text/html" not in request.headers.get("accept", "") or "user" not in request.scope:
        return PlainTextResponse(HTTPStatus.NOT_FOUND.phrase, HTTPStatus.NOT_FOUND)
    return await run_in_threadpool(_answer, refuse, Role.READER, request, Fields(request.query_params))


def _from_our_form(handler: Handler, visit: Visit) -> Response:
    sent = visit.fields.text("token").encode(errors="replace")
    if not (is_deliberate(visit.request) or hmac.compare_digest(sent, visit.token.encode())):
        raise ForbiddenError("this form is not from your current session", "Reload the page, and try again.")
    return handler(visit)


def _answer(handler: Handler, role: Role, request: Request, fields: Fields) -> Response:
    visit = Visit(request, fields)
    try:
        visit.hub.principal.require(role)
        return handler(visit)
    except SemhubError as error:
        status = status_of(error)
        heading = (
            "The configuration has a fault" if isinstance(error, ConfigError) else status.phrase.capitalize()
        )
        return visit.page("fault.html", status, fault=error, heading=heading)

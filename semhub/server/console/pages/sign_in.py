"""Signing in and out."""

from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from semhub.hub.use_cases import UseCases
from semhub.model.access import Role
from semhub.model.errors import SemhubError
from semhub.server.access import SIGN_IN, cookie_name, credentials_of
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import HEADERS, render, url
from semhub.server.console.visits import Visit, action, local
from semhub.server.sessions import SESSION_SECONDS, Sessions


def invitation(hub: UseCases, secret: str) -> str:
    """The path of a link that signs in once, and leaves no secret in a browser's history."""
    return url(SIGN_IN, code=hub.workspace.service(Sessions).invitations.issue(secret))


async def _sign_in(request: Request) -> Response:
    hub: UseCases = request.app.state.hub
    sessions = hub.workspace.service(Sessions)
    if request.method == "POST":
        fields = Fields(await request.form(max_files=0, max_fields=10, max_part_size=8192))
        secret, refusal = fields.text("secret"), "No user has that secret."
    else:
        fields = Fields(request.query_params)
        secret = sessions.invitations.take(fields.text("code")) or ""
        refusal = (
            "That link has been used or has expired. Sign in with the secret." if "code" in fields else ""
        )
    wanted = local(fields.text("next"), "/")
    try:
        user = hub.sign_in(secret)
    except SemhubError as error:
        user, refusal = None, str(error)
    if user is None:
        status = HTTPStatus.FORBIDDEN if refusal else HTTPStatus.OK
        return render(request, "sign_in.html", status, next=wanted, refusal=refusal)
    sessions.cookies.take(credentials_of(request))
    response = RedirectResponse(wanted, HTTPStatus.SEE_OTHER, HEADERS)
    # Behind a proxy that ends TLS, only the browser's own Origin is sure to say so.
    is_secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    token = sessions.cookies.issue(secret)
    response.set_cookie(
        cookie_name(request), token, SESSION_SECONDS, secure=is_secure, httponly=True, samesite="lax"
    )
    return response


def _sign_out(visit: Visit) -> Response:
    visit.hub.workspace.service(Sessions).cookies.take(credentials_of(visit.request))
    response = visit.done(SIGN_IN)
    response.delete_cookie(cookie_name(visit.request))
    return response


routes = [Route(SIGN_IN, _sign_in, methods=["GET", "POST"]), action("/sign-out", _sign_out, Role.READER)]

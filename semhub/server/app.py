"""The web application: its routes, behind one access check."""

from http import HTTPStatus

from starlette.applications import Starlette
from starlette.middleware import Middleware

from semhub.hub.use_cases import UseCases
from semhub.model.errors import SemhubError
from semhub.server import monitoring, sparql
from semhub.server.access import Access
from semhub.server.console import routes as console
from semhub.server.console.visits import no_such_page
from semhub.server.faults import fault_response
from semhub.server.graphql import routes as graphql
from semhub.server.rest import mastering
from semhub.server.rest import routes as rest

MAX_BODY_BYTES = 64 * 2**20


def create_app(hub: UseCases) -> Starlette:
    """`hub` is the owner's; each request gets its user's."""
    metrics = monitoring.Metrics(hub)
    app = Starlette(
        routes=[
            *monitoring.routes(metrics),
            *graphql.routes,
            *sparql.routes,
            *mastering.routes,
            *rest.routes,
            *console.routes,
        ],
        middleware=[Middleware(Access, hub=hub, public={"/health", *console.PUBLIC}, refuse=fault_response)],
        exception_handlers={SemhubError: fault_response, HTTPStatus.NOT_FOUND: no_such_page},
        max_body_size=MAX_BODY_BYTES,
    )
    app.add_middleware(monitoring.Observer, metrics=metrics)
    app.state.hub = hub
    return app

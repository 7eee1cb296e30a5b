"""The console's routes."""

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from semhub.server.access import SIGN_IN
from semhub.server.console.pages import (
    decisions,
    entities,
    explore,
    files,
    flows,
    hierarchies,
    mappings,
    matching,
    merging,
    models,
    overview,
    queries,
    reviews,
    sign_in,
)
from semhub.server.console.rendering import STATIC

PUBLIC = frozenset({SIGN_IN, "/static/base.css", "/static/icon.svg"})
"""The sign-in page, and what it needs."""

_AREAS = (
    sign_in,
    overview,
    explore,
    entities,
    decisions,
    reviews,
    hierarchies,
    queries,
    models,
    mappings,
    matching,
    merging,
    flows,
    files,
)

routes: list[BaseRoute] = [
    *(route for area in _AREAS for route in area.routes),
    Mount("/static", StaticFiles(directory=STATIC)),
]

"""The first page, and the rows that were set aside."""

from starlette.responses import Response

from semhub.model.errors import ConfigError
from semhub.server.console.visits import Visit, page

_RECENT = 5
_PAGE = 100


def _overview(visit: Visit) -> Response:
    hub = visit.hub
    decided, bundles = visit.explorer.latest_decisions(_RECENT)
    return visit.page(
        "overview.html",
        types=visit.explorer.overview(),
        jobs=hub.jobs(_RECENT),
        rejects=hub.rejects(_RECENT),
        decided=decided,
        bundles=bundles,
        fault=_configuration_fault(visit),
    )


def _configuration_fault(visit: Visit) -> ConfigError | None:
    """Reads go on under the stored configuration, so no other figure here would show it."""
    try:
        _ = visit.hub.workspace.latest
    except ConfigError as fault:
        return fault
    return None


def _rejects(visit: Visit) -> Response:
    start = visit.fields.count("start") or 0
    return visit.page("rejects.html", rejects=visit.hub.rejects(_PAGE, start), start=start, size=_PAGE)


routes = [page("/", _overview), page("/rejects", _rejects)]

"""An open master-data hub."""

from importlib import import_module
from typing import TYPE_CHECKING

from semhub.model.errors import SemhubError

if TYPE_CHECKING:
    from semhub.hub.dedupe.dedupe import dedupe
    from semhub.hub.dedupe.evaluation import evaluate
    from semhub.hub.setup.starting import init
    from semhub.library import Hub, current
    from semhub.query.optic import op

__all__ = ["Hub", "SemhubError", "current", "dedupe", "evaluate", "init", "op"]

# Imported on first use, since start-up counts in every command.
_HOMES = {
    "Hub": "semhub.library",
    "current": "semhub.library",
    "dedupe": "semhub.hub.dedupe.dedupe",
    "evaluate": "semhub.hub.dedupe.evaluation",
    "init": "semhub.hub.setup.starting",
    "op": "semhub.query.optic",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'semhub' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)

"""Gives every error a stable code, and keeps the server's own faults out of answers."""

import logging
from typing import Any

from graphql import GraphQLError

from semhub.model.errors import FaultsError, InputError, QueryError, SemhubError

INTERNAL = "INTERNAL_ERROR"

_log = logging.getLogger("semhub.graphql")


def extensions_of(fault: SemhubError) -> dict[str, Any]:
    details = {"problem": fault.problem, "fix": fault.fix, "file": fault.file, "place": fault.place}
    found: dict[str, Any] = {"code": fault.code, **{key: str(text) for key, text in details.items() if text}}
    if isinstance(fault, FaultsError):
        found["faults"] = list(map(extensions_of, fault.faults))
    return found


def classify(error: GraphQLError) -> None:
    """Strawberry hands an error to the schema before it is sent, so this changes it in place."""
    if "code" in (error.extensions or {}):
        return
    cause = error.original_error
    if isinstance(cause, SemhubError):
        error.extensions = extensions_of(cause)
    elif cause is None or (error.path is None and error.locations):  # The request was never run.
        error.extensions = {
            "code": InputError.code if error.message.startswith("Variable") else QueryError.code
        }
    else:
        _log.error("GraphQL field %s failed", error.path, exc_info=cause)
        error.message, error.extensions = "The hub failed. Its log has the cause.", {"code": INTERNAL}

"""The headers that a step puts on the envelopes that it writes."""

from collections.abc import Mapping
from typing import Any

from semhub.paths.nodes import members


def step_headers(
    written: Mapping[str, Any],
    stamp: str,
    user: str,
    source_name: str | None = None,
    source_type: str | None = None,
    carried: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The step's own `written` headers, under those `carried` over from a source document."""
    placeholders = {"currentDateTime": stamp, "currentUser": user}
    headers = {
        name: placeholders.get(value, value) if isinstance(value, str) else value
        for name, value in written.items()
    }
    if carried:
        headers |= carried
        headers |= {name: value for name, value in created(stamp, user).items() if name in carried}
    source = {"datahubSourceName": source_name, "datahubSourceType": source_type}
    if named := {key: value for key, value in source.items() if value}:
        headers["sources"] = [*(each for each in members(headers.get("sources")) if each != named), named]
    elif "sources" in headers:
        headers["sources"] = members(headers["sources"])
    return headers


def created(stamp: str, user: str) -> dict[str, str]:
    """The headers that each step refreshes, where a document has them."""
    return {"createdOn": stamp, "createdBy": user}

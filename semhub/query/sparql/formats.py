"""The media types of results, and which one a client gets."""

import re
from collections.abc import Mapping

from semhub.model.errors import InputError

TSV = "text/tab-separated-values"
N_TRIPLES = "application/n-triples"

_SOLUTIONS = {
    "application/sparql-results+json": "application/json",
    "application/sparql-results+xml": "application/xml",
    "text/csv": "",
    TSV: "",
}
_GRAPHS = {
    "text/turtle": "application/x-turtle",
    N_TRIPLES: "text/plain",
    "application/rdf+xml": "application/xml",
    "application/ld+json": "application/json",
    "application/n-quads": "",
    "application/trig": "",
    "text/n3": "",
}
"""In order of preference, each with the looser name that clients also use for it."""


class NotAcceptableError(InputError):
    """The result can be given in none of the media types asked for."""

    code = "NOT_ACCEPTABLE"


def gives_graph(form: str) -> bool:
    return form in ("construct", "describe")


def negotiate(accept: str, form: str) -> str:
    return preferred(accept, _GRAPHS if gives_graph(form) else _SOLUTIONS)


def preferred(accept: str, offered: Mapping[str, str]) -> str:
    """The media type that an Accept header ranks highest. Each maps to a looser name for it, or to ""."""
    qualities: dict[str, tuple[float, int]] = {}
    for position, item in enumerate((accept.strip() or "*/*").lower().split(",")):
        quality = re.search(r";\s*q=(\d+(?:\.\d*)?)", item)
        qualities[item.partition(";")[0].strip()] = float(quality[1]) if quality else 1.0, -position

    def preference(media_type: str) -> tuple[float, int, int]:
        ranges = (media_type, offered[media_type], f"{media_type.partition('/')[0]}/*", "*/*")
        for vagueness, name in enumerate(ranges):
            if name and name in qualities:
                return qualities[name][0], -vagueness, qualities[name][1]
        return 0, 0, 0

    best = max(offered, key=preference)
    if not preference(best)[0]:
        problem = f"this result cannot be given as {accept!r}"
        raise NotAcceptableError(problem, f"Accept one of: {', '.join(offered)}.")
    return best

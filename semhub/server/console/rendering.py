"""Templates to responses. Every value is escaped, and the policy lets no inline script or style run."""

from datetime import UTC, datetime
from functools import cache
from hashlib import blake2b
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from semhub.model.access import Role
from semhub.server.console import plots, values

STATIC = Path(__file__).with_name("static")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}


def url(path: str, *segments: object, **query: object) -> str:
    """`segments` and `query` may be users' text. Blank parameters are left out, and lists repeat."""
    pairs = [
        (name, each)
        for name, value in query.items()
        for each in (value if isinstance(value, list | tuple) else [value])
        if each is not None and each != ""
    ]
    whole = "/".join([path, *(quote(str(segment), safe="") for segment in segments)])
    return f"{whole}?{urlencode(pairs)}" if pairs else whole


def render(
    request: Request, template: str, status: HTTPStatus = HTTPStatus.OK, /, **context: Any
) -> HTMLResponse:
    theme = request.cookies.get("semhub-theme")
    page = (
        _templates().get_template(template).render(context, theme=theme if theme in ("light", "dark") else "")
    )
    return HTMLResponse(page.encode(errors="replace"), status, HEADERS)


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


@cache
def _static(name: str) -> str:
    """Named by its content, so that a browser never pairs a new page with an old file."""
    return url("/static", name, v=digest((STATIC / name).read_text(encoding="utf-8")))


def _moment(time: datetime | str | None) -> str:
    if isinstance(time, str):
        time = datetime.fromisoformat(time)
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if time else ""


def _took(start: str, end: str) -> str:
    seconds = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s"


def _figure(number: float) -> str:
    return f"{number:,.2f}".rstrip("0").rstrip(".").replace("-", "−")


def _counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"url": url, "static": _static, "Role": Role, "plots": plots, "took": _took}
    environment.filters |= {
        "digest": digest,
        "moment": _moment,
        "figure": _figure,
        "counted": _counted,
        "shown": values.shown,
        "cells": values.cells,
        "short_id": values.short_id,
        "label": values.label,
    }
    return environment

"""`multipart/mixed` bodies, as MarkLogic's clients write and read them."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from starlette.responses import Response

from semhub.model.errors import InputError, LimitError
from semhub.server.rest.parameters import header_parts

MEDIA_TYPE = "multipart/mixed"
MAX_PARTS = 100_000


@dataclass(frozen=True, slots=True)
class Part:
    content_type: str
    disposition: str
    body: bytes


@dataclass(slots=True)
class _Collector:
    """Gathers what the streaming parser reports piece by piece."""

    parts: list[Part] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    name: bytearray = field(default_factory=bytearray)
    value: bytearray = field(default_factory=bytearray)
    body: bytearray = field(default_factory=bytearray)
    is_whole: bool = False

    def end_header(self) -> None:
        self.headers[self.name.decode("latin-1").lower()] = self.value.decode()
        self.name.clear()
        self.value.clear()

    def end_part(self) -> None:
        if len(self.parts) == MAX_PARTS:
            raise LimitError(f"the body has more than {MAX_PARTS:,} parts", "Send it in several requests.")
        content_type, disposition = (self.headers.get(f"content-{n}", "") for n in ("type", "disposition"))
        self.parts.append(Part(content_type, disposition, bytes(self.body)))
        self.headers.clear()
        self.body.clear()

    def end(self) -> None:
        self.is_whole = True


def read_parts(body: bytes, content_type: str) -> list[Part]:
    if not (boundary := header_parts(content_type)[1].get("boundary")):
        raise InputError("the multipart body has no boundary", "Name it in Content-Type.")
    found = _Collector()
    try:
        MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: found.name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: found.value.extend(data[start:end]),
                "on_header_end": found.end_header,
                "on_part_data": lambda data, start, end: found.body.extend(data[start:end]),
                "on_part_end": found.end_part,
                "on_end": found.end,
            },
        ).write(body)
    except (FormParserError, UnicodeError) as error:
        raise InputError(
            f"the multipart body is malformed: {error}", "Check its boundary and headers."
        ) from None
    if not found.is_whole:
        raise InputError("the multipart body is cut short", f"End it with --{boundary}--.")
    return found.parts


def parts_response(parts: Iterable[Part]) -> Response:
    """With no parts the body is empty, which is how both clients know that there is nothing."""
    boundary = secrets.token_hex(16)
    pieces = [
        f"--{boundary}\r\nContent-Type: {part.content_type}\r\nContent-Disposition: {part.disposition}\r\n"
        f"Content-Length: {len(part.body)}\r\n\r\n".encode()
        + part.body
        + b"\r\n"
        for part in parts
    ]
    body = b"".join([*pieces, f"--{boundary}--\r\n".encode()]) if pieces else b""
    # The Node client cannot read a boundary in quotes.
    return Response(body, media_type=f"{MEDIA_TYPE}; boundary={boundary}")

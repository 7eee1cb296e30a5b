"""One call of a resource: its `rs:` parameters and its body."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from lxml import etree
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from semhub.hub.named_options.setups import Choice, Given
from semhub.model.documents import Document, Format
from semhub.model.errors import InputError
from semhub.paths.parsing import dump_json, dump_xml, parse_json, parse_xml
from semhub.project.spelling import is_xml
from semhub.server.access import hub_of
from semhub.server.rest.contents import MEDIA_TYPES, SANDBOXED
from semhub.server.rest.parameters import missing, one_of, parameters, require_final, whole_number

_BODY = "the request's body"


class Call:
    def __init__(self, request: Request, body: bytes) -> None:
        self.hub, self.body, self._request = hub_of(request), body, request
        given = parameters(request)
        require_final(given)
        own = [(key if key.startswith("rs:") else f"rs:{key}", value) for key, value in given.multi_items()]
        self._given = QueryParams(own)

    def values(self, *names: str) -> list[str]:
        """Of these parameters, which are synonyms."""
        return [value for name in names for value in self._given.getlist(f"rs:{name}") if value]

    def value(self, *names: str) -> str | None:
        return next(iter(self.values(*names)), None)

    def required(self, *names: str) -> str:
        if value := self.value(*names):
            return value
        raise missing(f"rs:{names[0]}")

    def flag(self, name: str, default: bool = False) -> bool:
        choices = ("true", "false") if default else ("false", "true")
        said = QueryParams([(key, value.lower()) for key, value in self._given.multi_items()])
        return one_of(said, f"rs:{name}", choices) == "true"

    def page(self, default_length: int) -> tuple[int, int]:
        """The 1-based start, and the page length."""
        length = whole_number(self._given, "rs:pageLength")
        return whole_number(self._given, "rs:start", 1) or 1, default_length if length is None else length

    @property
    def wants_xml(self) -> bool:
        accept = self._request.headers.get("accept", "")
        usual = ("xml", "json") if "/xml" in accept and "json" not in accept else ("json", "xml")
        return one_of(self._given, "rs:format", usual) == "xml"

    @cached_property
    def json(self) -> Mapping[str, Any]:
        """The body's object. An absent or XML body has nothing."""
        data = parse_json(self.body, _BODY) if self.body.strip() and not is_xml(self.body) else {}
        if not isinstance(data, Mapping):
            raise InputError("it is not an object", "Write it between { and }.", _BODY)
        return data

    def texts(self, key: str) -> list[str]:
        value = self.json.get(key, [])
        listed = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in listed):
            raise InputError(f"{key} holds something that is not text", "List each in quotes.", _BODY)
        return listed

    def uris(self) -> list[str]:
        return self.values("uri", "uri1", "uri2", "primary-uri", "secondary-uri") + self.texts("uris")

    def options(self) -> Choice:
        """Those in the body come before a name."""
        if (element := self._part("options")) is not None:
            return Given(dump_xml(element))
        if isinstance(posted := self.json.get("options"), Mapping):
            return Given(posted if "options" in posted else {"options": posted})
        return self.value("options") or next(iter(self.texts("options")), None)

    def document(self, uri: str) -> Document | None:
        """What the body has under `document`, or the body itself if that is an envelope."""
        holder, envelope = self._part("document"), self._part("envelope")
        if (element := envelope if holder is None else next(holder.iterchildren("*"), None)) is not None:
            return Document(uri, dump_xml(element), Format.XML)
        posted = self.json.get("document") or (self.json if "envelope" in self.json else None)
        if isinstance(posted, str):
            return Document(uri, posted, Format.XML if is_xml(posted) else Format.JSON)
        return Document(uri, dump_json(posted)) if posted else None

    def filter_query(self) -> str:
        posted = self.json.get("filterQuery") or self.json.get("query") or ""
        said = self.value("query", "filterQuery", "filter")
        return (said or (posted if isinstance(posted, str) else dump_json(posted))).strip()

    @cached_property
    def _xml(self) -> etree._Element | None:
        return parse_xml(self.body, _BODY) if is_xml(self.body) else None

    def _part(self, name: str) -> etree._Element | None:
        if self._xml is None or etree.QName(self._xml).localname == name:
            return self._xml
        return self._xml.find(f"{{*}}{name}")


Resource = Callable[[Call], Response]


def json_response(value: object) -> Response:
    return text_response(dump_json(value), Format.JSON)


def text_response(text: str, format_: Format) -> Response:
    return Response(text, headers=SANDBOXED, media_type=MEDIA_TYPES[format_])


def as_json(document: Document) -> Any:
    """Inside JSON, an XML document is a string."""
    return parse_json(document.content) if document.format is Format.JSON else document.content

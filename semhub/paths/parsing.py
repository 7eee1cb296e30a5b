"""The one place where users' JSON and XML are parsed, and written back without loss."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn, Self, TypeAlias

import orjson
from lxml import etree

from semhub.model.documents import Document, Format
from semhub.model.errors import InputError

Element: TypeAlias = etree._Element

MAX_DEPTH = 200

_NOT_A_BRACKET = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\[\]{}]+', re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_DEPTH + 1)})")
_XML_OPTIONS: dict[str, Any] = {"resolve_entities": False, "load_dtd": False, "no_network": True}
_BYTES_PARSER = etree.XMLParser(**_XML_OPTIONS)
# Text is already decoded, whatever encoding its declaration names.
_TEXT_PARSER = etree.XMLParser(encoding="utf-8", **_XML_OPTIONS)


class Numeral(float):
    """A JSON number with a fraction or an exponent. It remembers its spelling, such as `1.50`."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.text,)

    def __str__(self) -> str:
        return self.text


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_decode = json.JSONDecoder(parse_float=Numeral, parse_constant=_refuse_constant).decode


def parse(document: Document) -> Any:
    """The JSON value or the root element. Text and binary documents give their content."""
    if document.format is Format.JSON:
        return parse_json(document.content, document.uri)
    if document.format is Format.XML:
        return parse_xml(document.content, document.uri)
    return document.content


def parse_json(data: str | bytes, file: Path | str | None = None) -> Any:
    try:
        text = (
            data.removeprefix("\ufeff") if isinstance(data, str) else data.decode(json.detect_encoding(data))
        )
        if text.count("{") + text.count("[") > MAX_DEPTH and _json_depth(text) > MAX_DEPTH:
            raise _too_deep(file)
        value = _decode(text)
        if "\\" in text and _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()  # Half a character could never be stored.
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"this is not valid JSON: {error.msg}", "Correct it there.", file, place) from None
    except UnicodeError as error:
        raise InputError(f"this is not Unicode text: {error}", "Save it as UTF-8.", file) from None
    except ValueError as error:
        raise InputError(f"this is not valid JSON: {error}", "Put the value in quotes.", file) from None
    return value


def parse_xml(data: str | bytes, file: Path | str | None = None) -> Element:
    try:
        if isinstance(data, str):
            element = etree.fromstring(data.lstrip("\ufeff \t\r\n").encode(errors="replace"), _TEXT_PARSER)
        else:
            element = etree.fromstring(data, _BYTES_PARSER)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise _too_deep(file) from None
        problem = f"this is not well-formed XML: {error.msg.partition(', line ')[0].strip()}"
        raise InputError(problem, "Correct it there.", file, f"line {error.lineno}") from None
    if (entity := next(element.iter(etree.Entity), None)) is not None:
        problem = f"the entity {entity.text} is defined by a DTD, and DTDs are not read"
        raise InputError(problem, "Write its text in its place.", file, f"line {entity.sourceline}")
    if len(data) > MAX_DEPTH * len("<a></a>") and _TOO_DEEP(element):
        raise _too_deep(file)
    return element


def dump_json(value: Any) -> str:
    """Compact JSON that keeps the spelling of numbers."""
    try:
        return orjson.dumps(value, default=_number).decode()
    except TypeError:  # orjson stops at 64 bits.
        return orjson.dumps(_with_long_integers(value), default=_number).decode()


def dump_xml(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)


def _number(value: object) -> orjson.Fragment:
    if isinstance(value, Numeral | Decimal):
        return orjson.Fragment(str(value))
    raise TypeError


def _with_long_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_long_integers(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_with_long_integers(member) for member in value]
    return orjson.Fragment(str(value)) if type(value) is int else value


def _json_depth(text: str) -> int:
    brackets = _NOT_A_BRACKET.sub("", text)
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)


def _too_deep(file: Path | str | None) -> InputError:
    return InputError(f"it nests more than {MAX_DEPTH} levels deep", "Flatten it.", file)

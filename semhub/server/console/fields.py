"""Reads what a form or a query string sent."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, TypeVar

from starlette.datastructures import ImmutableMultiDict, UploadFile

from semhub.model.errors import InputError, suggest
from semhub.project.spelling import plain

Choice = TypeVar("Choice", bound=StrEnum)

_LARGEST = 2**53


class Fields:
    def __init__(self, sent: ImmutableMultiDict[str, Any]) -> None:
        self._sent = sent

    def __contains__(self, name: str) -> bool:
        return name in self._sent

    def raw(self, name: str) -> str:
        """With its outer spaces, and a browser's line ends made plain."""
        value = self._sent.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def text(self, name: str, default: str = "") -> str:
        return self.raw(name).strip() or default

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise InputError(f"the {name} is missing", "Fill it in.")
        return text

    def texts(self, name: str) -> list[str]:
        return [value for value in self._sent.getlist(name) if isinstance(value, str) and value.strip()]

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.raw(name).splitlines() if line.strip()]

    def flag(self, name: str) -> bool:
        return bool(self.text(name))

    def answer(self, name: str) -> bool | None:
        """Of a filter that offers yes, no and either."""
        return {"yes": True, "no": False}.get(self.text(name))

    def number(self, name: str) -> float | None:
        return _number(text, name) if (text := self.text(name)) else None

    def count(self, name: str) -> int | None:
        return _count(text, name) if (text := self.text(name)) else None

    def counts(self, name: str) -> list[int]:
        return [_count(text, name) for text in self.texts(name)]

    def choice(self, name: str, choices: type[Choice]) -> Choice:
        try:
            return choices(self.text(name))
        except ValueError:
            raise InputError(f"{self.text(name)!r} is no {name}", suggest(self.text(name), choices)) from None

    def rows(self, *names: str) -> Iterator["Fields"]:
        """The rows of a table of inputs, in which each row sends each of these names."""
        for cells in zip(*map(self._sent.getlist, names), strict=False):
            yield Fields(ImmutableMultiDict(list(zip(names, cells, strict=True))))

    def upload(self, name: str) -> UploadFile | None:
        value = self._sent.get(name)
        return value if isinstance(value, UploadFile) and value.filename else None


def _number(text: str, name: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < _LARGEST:
        raise InputError(f"the {name} {text!r:.40} is no number", "Write one such as 12 or 0.5.")
    return plain(number)


def _count(text: str, name: str) -> int:
    number = _number(text, name)
    if number < 0 or number != int(number):
        raise InputError(f"the {name} {text!r:.40} is no whole number", "Write one such as 12.")
    return int(number)

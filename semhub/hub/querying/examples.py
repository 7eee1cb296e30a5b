"""The queries that a project keeps in `queries/` and `graphql/`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from semhub.hub.configuration.artifacts import stored_text


class Language(StrEnum):
    SQL = "sql"
    OPTIC = "optic"
    SPARQL = "sparql"
    GRAPHQL = "graphql"


_LANGUAGES = {
    ".sql": Language.SQL,
    ".js": Language.OPTIC,
    ".rq": Language.SPARQL,
    ".graphql": Language.GRAPHQL,
}


@dataclass(frozen=True, slots=True)
class Example:
    name: str
    language: Language
    text: str


def examples_in(folder: Path) -> list[Example]:
    files = sorted(file for top in ("queries", "graphql") for file in (folder / top).glob("*"))
    return [
        Example(file.stem, _LANGUAGES[file.suffix], text)
        for file in files
        if file.suffix in _LANGUAGES
        and file.name != "schema.graphql"
        and (text := stored_text(folder, file.relative_to(folder).as_posix()))
    ]

"""The properties that some new sources give a type, and the columns that feed each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from semhub.hub.setup import datatypes
from semhub.hub.setup.references import Reference
from semhub.hub.setup.sources import Source, legal_name
from semhub.ingest.values import read_values
from semhub.learning.alignment.feeds import Alignment, Feed, Ground
from semhub.model.columns import ColumnFormat, find_header, unused_name
from semhub.model.entity_types import Definition, EntityType, ForeignKey, Property
from semhub.model.errors import InputError, suggest

Respelling = Callable[[str, pl.Series, pl.Series], bool]
"""Whether a property's values may be changed from one spelling to another."""


@dataclass(slots=True)
class Design:
    entity_type: str
    sources: Sequence[Source]
    former: EntityType | None
    properties: dict[str, Property] = field(default_factory=dict)
    """Those that are new, or that change."""
    feeds: dict[str, dict[str, Feed]] = field(default_factory=dict)
    """By source, then by property."""
    formats: dict[tuple[str, str], ColumnFormat] = field(default_factory=dict)
    """By source and property, where that is not text."""
    notes: list[str] = field(default_factory=list)

    @property
    def all_properties(self) -> dict[str, Property]:
        return {**(self.former.root.properties if self.former else {}), **self.properties}

    @property
    def alignment(self) -> Alignment:
        names = tuple(source.name for source in self.sources)
        return Alignment(names, tuple(self.feeds.get(name, {}) for name in names))

    def add_ids(self) -> None:
        """Sources' ids may overlap, so each has a property of its own, and a join on one cannot meet another's."""
        is_alone = len(self.sources) == 1 and not self.former
        for source in self.sources:
            ids = pl.DataFrame([source.rows.source, source.rows.source_id]).unique()["source_id"]
            if (header := source.header("id")) and (
                not source.columns.source or (is_alone and ids.is_unique().all())
            ):
                name = self._new_name(header if is_alone else f"{source.name}_id")
                self.properties[name] = Property(name, description=f"The record's id in {source.name}.")
                self._feed(source, name, Feed((header,), Ground.OWN))

    def reference_to_itself(self, column: str, written: str) -> Reference | None:
        """If the column holds ids of one of the new sources, which the project cannot know yet."""
        name, _, wanted = written.partition("@")
        own = [each for each in self.sources if each.name == wanted or not (wanted or self.former)]
        if not find_header(name, [self.entity_type]) or not own:
            return None
        ids = [
            key
            for key, feed in self.feeds.get(own[0].name, {}).items()
            if feed.columns[0] == own[0].header("id")
        ]
        if len(own) > 1 or not ids:
            fix = f"Give --id, and name one source as {column}={name}@SOURCE."
            raise InputError(f"it is not clear whose ids {column} holds", fix)
        model = EntityType(
            self.entity_type, {self.entity_type: Definition(self.entity_type, self.all_properties)}
        )
        return Reference(
            column, model, ForeignKey(model.name, ids[0], None if own[0].columns.source else own[0].name)
        )

    def add_reference(self, reference: Reference) -> list[tuple[str, str]]:
        """Gives the source and header of each column that it takes."""
        found = [
            (source, header)
            for source in self.sources
            if (header := find_header(reference.column, source.rows.table.columns.columns))
        ]
        if not found:
            headers = [header for source in self.sources for header in source.rows.table.columns.columns]
            problem = f"there is no column {reference.column!r} to refer to {reference.target.name}"
            raise InputError(problem, suggest(reference.column, headers))
        key, header = reference.key, found[0][1]
        same = [name for name, own in self.all_properties.items() if own.foreign_key == key]
        if not (name := find_header(header, same)):
            # Named like another of the target's properties, it would invite a join on that one.
            others = [each for each in reference.target.root.properties if each != key.join_property]
            choices = legal_name(header), legal_name(f"{key.source or found[0][0].name}_{header}")
            name = unused_name([*self.all_properties, *others], *choices)
            many = any(header in source.lists for source, header in found)
            self.properties[name] = Property(name, many=many, foreign_key=key)
        for source, header in found:
            self._feed(source, name, Feed((header,), Ground.OWN))
        return [(source.name, header) for source, header in found]

    def add_aligned(self, alignment: Alignment, known: Sequence[str]) -> dict[str, str]:
        """Gives the name in the model of each aligned property."""
        names, keys = {}, [name for name, own in self.all_properties.items() if own.foreign_key]
        taken = list(self.all_properties)
        for aligned in alignment.properties:
            fed = [
                (s, own[aligned])
                for s, own in zip(self.sources, alignment.feeds, strict=True)
                if aligned in own
            ]
            name = names[aligned] = aligned if aligned in known else self._new_name(aligned, fed[0][0].name)
            if aligned not in known:
                if find_header(aligned, taken) and any(feed.ground is Ground.GIVEN for _, feed in fed):
                    problem = f"{aligned} is an id, a foreign key or a structure, which --map cannot fill"
                    raise InputError(problem, "Use --id or --references, or name another property.")
                self.properties[name] = Property(name, many=any(f.columns[0] in s.lists for s, f in fed))
                if key := find_header(aligned, keys):
                    self.notes.append(
                        f"{name} is a plain value, unlike {key}: --references says whose ids it holds."
                    )
            for source, feed in fed:
                self._feed(source, name, feed)
        return names

    def give_datatypes(self, names: Sequence[str], may_respell: Respelling) -> None:
        for name in names:
            own, is_new = self.all_properties[name], name in self.properties
            if own.many:
                continue
            fed = list(self._columns_of(name))
            likely = (
                datatypes.likely_datatype(name, [column for _, column in fed])
                if is_new
                else str(own.datatype)
            )
            for datatype in (likely, *["decimal"] * (likely == "integer"), "string"):
                formats = self._formats(fed, datatype)
                if formats is not None and (not is_new or may_respell(name, *_spellings(fed, formats))):
                    break
                if formats is not None and datatype == likely:
                    self.notes.append(f"{name} is string, not {likely}, since it is matched as it is spelt.")
            self.formats |= {(source, name): each for source, each in (formats or {}).items()}
            if datatype != own.datatype:
                self.properties[name] = replace(own, datatype=datatype)
            if datatype != likely:
                doubts = (datatypes.doubt(column, likely, source.columns) for source, column in fed)
                if (why := next(filter(None, doubts), "")) or not is_new:
                    self.notes.append(
                        f"{name} is {datatype}, not {likely}, so that no value is lost. {why}".rstrip()
                    )

    def respelt(self, name: str, values: Sequence[str]) -> list[str]:
        """As records will hold them."""
        column = pl.Series(values, dtype=pl.String)
        formats = [each for (_, own), each in self.formats.items() if own == name]
        return [value for each in formats for value in read_values(column, each).drop_nulls()]

    def _formats(
        self, fed: Sequence[tuple[Source, pl.Series]], datatype: str
    ) -> dict[str, ColumnFormat] | None:
        found = {
            source.name: datatypes.format_for(column, datatype, source.columns) for source, column in fed
        }
        formats = {name: each for name, each in found.items() if each}
        return formats if len(formats) == len(found) else None

    def _columns_of(self, name: str) -> Iterator[tuple[Source, pl.Series]]:
        for source in self.sources:
            if feed := self.feeds.get(source.name, {}).get(name):
                yield source, replace(feed, dates=None).read(source.rows.table.columns)

    def _feed(self, source: Source, name: str, feed: Feed) -> None:
        self.feeds.setdefault(source.name, {})[name] = feed

    def _new_name(self, wanted: str, source: str = "") -> str:
        name = legal_name(wanted)
        return unused_name(self.all_properties, name, legal_name(f"{source}_{name}"))


def _spellings(
    fed: Sequence[tuple[Source, pl.Series]], formats: Mapping[str, ColumnFormat]
) -> tuple[pl.Series, pl.Series]:
    sent = [column for _, column in fed]
    return pl.concat(sent), pl.concat(read_values(column, formats[source.name]) for source, column in fed)

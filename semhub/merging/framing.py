"""What stands around the entity in an envelope, for the column route: cut from members, and written anew."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import polars as pl

from semhub.merging.encoding import encoded
from semhub.merging.entries import Entry, to_json
from semhub.merging.envelopes import Envelope, merged_headers, write_envelope
from semhub.merging.scoring import Column
from semhub.model.arrays import firsts
from semhub.model.documents import Document, Flat, Format
from semhub.model.entity_types import EntityType
from semhub.paths.envelopes import envelopes, info_of, json_escaped, json_opening
from semhub.paths.parsing import dump_json
from semhub.paths.writing import Piece
from semhub.paths.xml_envelopes import escaped_xml, xml_envelope, xml_envelopes, xml_info


class Framing(ABC):
    format: Format
    _start: str
    """What a mapped envelope has before its headers."""
    _middle: str
    """What it has between them and its entity, if it has no triples."""
    _end: str
    """What makes a document of the start and the headers."""
    _others: tuple[str, ...]
    """Signs of another part of an envelope within the headers."""

    def __init__(self, entity_type: EntityType) -> None:
        self._entity_type = entity_type

    def split(self, content: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The headers of each envelope that is as mapping writes it, and its text from the entity on."""
        head, body = content.str.splitn(self._middle, 2).struct.unnest()
        usual = (
            head.str.starts_with(self._start) & ~head.str.contains_any([*self._others]) & body.is_not_null()
        )
        return pl.select(pl.when(usual).then(head.str.strip_prefix(self._start))).to_series(), body

    def head(self, headers: str, source: str | None) -> Document:
        return Document("", self._start + headers + self._end, self.format, source=source)

    def headers(
        self, entity_ids: pl.Series, entity: Column, uris: pl.Series, codes: Column, heads: Sequence[Envelope]
    ) -> pl.Series:
        """Of each merged envelope. `codes` has each member's place in `heads`."""
        members = pl.DataFrame({"entity": pl.Series(entity).set_sorted(), "uri": uris, "head": codes})
        kinds = members.group_by("entity", maintain_order=True).agg(
            pl.col("head").unique(maintain_order=True).cast(pl.String).str.join(" ")
        )
        places, distinct = encoded(kinds["head"])
        unions = (
            merged_headers([heads[int(code)] for code in kind.split()], self.format) for kind in distinct
        )
        others = pl.Series([self._other_headers(union) for union in unions]).gather(places)

        ordered = members.sort("entity", "uri")
        ordered = ordered.filter((pl.col("uri") != pl.col("uri").shift()) | pl.Series(firsts(entity)))
        listed = ordered.with_columns(self._escaped(ordered["uri"])).group_by("entity", maintain_order=True)
        return self._own_headers(self._escaped(entity_ids), listed.agg("uri")["uri"]) + others

    def can_write(self, columns: pl.DataFrame) -> pl.Series | bool:
        """Whether it would spell each row's entity as the tree route does."""
        return True

    @abstractmethod
    def envelopes(self, columns: pl.DataFrame, headers: pl.Series) -> tuple[pl.Series, Flat | None]: ...

    @abstractmethod
    def _escaped(self, text: pl.Series) -> pl.Series: ...

    @abstractmethod
    def _own_headers(self, entity_ids: pl.Series, uris: pl.Series) -> pl.Series: ...

    @abstractmethod
    def _other_headers(self, union: Entry) -> str: ...


class JsonFraming(Framing):
    format = Format.JSON
    _start, _end = '{"envelope":{"headers":{', "}}"
    _others = ('"predicate"', '"instance"', '"attachments"')

    def __init__(self, entity_type: EntityType) -> None:
        super().__init__(entity_type)
        self._middle = f',"triples":[],"instance":{json_opening(entity_type)}'

    def envelopes(self, columns: pl.DataFrame, headers: pl.Series) -> tuple[pl.Series, Flat | None]:
        return envelopes(self._entity_type, columns, pl.lit(headers))

    def _escaped(self, text: pl.Series) -> pl.Series:
        return json_escaped(text)

    def _own_headers(self, entity_ids: pl.Series, uris: pl.Series) -> pl.Series:
        merges = uris.list.join('"},{"document-uri":"')
        return '{"id":"' + entity_ids + '","merges":[{"document-uri":"' + merges + '"}]'

    def _other_headers(self, union: Entry) -> str:
        return "," + dump_json(to_json(union))[1:] if union.children else "}"


class XmlFraming(Framing):
    format = Format.XML
    _start = xml_envelope([], [], "").partition("</es:headers>")[0]
    _end = "</es:headers></es:envelope>"
    _others = ("predicate", "es:instance", "es:attachments", "<!", "<?")

    def __init__(self, entity_type: EntityType) -> None:
        super().__init__(entity_type)
        self._info = xml_info(entity_type)
        self._middle = f"</es:headers><es:triples></es:triples><es:instance>{self._info}"

    def can_write(self, columns: pl.DataFrame) -> pl.Series | bool:
        # lxml shortens an empty element, and drops a declaration that is already in force.
        model = self._entity_type
        has_namespaces = len(model.definitions) > 1 and any(d.namespace for d in model.definitions.values())
        if has_namespaces or not all(info_of(model).values()):
            return False
        return columns.select(pl.any_horizontal(pl.all().is_not_null())).to_series()

    def envelopes(self, columns: pl.DataFrame, headers: pl.Series) -> tuple[pl.Series, Flat | None]:
        start = _written(Entry("headers")).partition("<sm:id")[0]
        before: list[Piece] = [start, pl.lit(headers), f"</es:headers><es:triples/><es:instance>{self._info}"]
        return xml_envelopes(self._entity_type, columns, before, ["</es:instance></es:envelope>"])

    def _escaped(self, text: pl.Series) -> pl.Series:
        return escaped_xml(text)

    def _own_headers(self, entity_ids: pl.Series, uris: pl.Series) -> pl.Series:
        merges = (
            "<sm:document-uri>" + uris.list.join("</sm:document-uri><sm:document-uri>") + "</sm:document-uri>"
        )
        return "<sm:id>" + entity_ids + "</sm:id><sm:merges>" + merges + "</sm:merges>"

    def _other_headers(self, union: Entry) -> str:
        return _written(union).partition("<sm:merges/>")[2].rpartition("</es:headers>")[0]


def _written(headers: Entry) -> str:
    """The tree route's XML envelope with nothing but these headers."""
    return write_envelope("", [], headers, [], Entry("instance"), Format.XML)

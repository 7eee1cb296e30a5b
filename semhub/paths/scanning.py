"""Reads envelopes by column, without parsing them: from the columns that they carry, or else by patterns.

Decoding JSON in Polars respells numbers, and took five times as long as these patterns. A document that they
do not recognise gives null, and its caller parses it.
"""

import re
from collections.abc import Collection
from functools import cached_property

import polars as pl

from semhub.model.documents import Document, Documents, Format, Shape
from semhub.paths.nodes import ES
from semhub.paths.path import INSTANCE, Keys

FEW = 64
"""Up to this many documents, a loop costs less than setting up a query."""

_STRING = r'"(?:[^"\\]|\\.)*"'
_SCALAR = rf'(?:{_STRING}|[^\s"{{}}\[\],]+)'
_MEMBER = rf'"[^"\\]*":{_SCALAR}'
_FLAT = rf"\{{(?:{_MEMBER}(?:,{_MEMBER})*)?\}}"


def _balanced(depth: int) -> str:
    """Any run of JSON text whose brackets close, and nest no deeper than this."""
    nested = rf"|[\[{{]{_balanced(depth - 1)}[\]}}]" if depth else ""
    return rf'(?:{_STRING}|[^"{{}}\[\]]{nested})*'


_BALANCED = _balanced(5)
_OBJECT = rf"\{{{_BALANCED}\}}"
_INFO = rf'"info":\{{{_BALANCED}"title":{_BALANCED}\}}'
_BEFORE_INSTANCE = rf'^\{{"envelope":\{{{_BALANCED}"instance":'
_JSON_HEAD = rf'^\{{"envelope":\{{"headers":{_OBJECT},"triples":\[{_BALANCED}\],"instance":'
_NO_ENVELOPE_TAG = r"(?:[^<]|</?(?:[^e!?/]|e[^s]|es[^:]))*"
_XML_HEAD = (
    rf'^<es:envelope xmlns:es="{re.escape(ES)}"(?: xmlns:sm="[^"]*")?>'
    + "".join(
        f"(?:<es:{part}/>|<es:{part}>{_NO_ENVELOPE_TAG}</es:{part}>)" for part in ("headers", "triples")
    )
    + "<es:instance>"
)
_HEAD = f"{_JSON_HEAD}|{_XML_HEAD}"
_JSON = pl.when(pl.col("format") == Format.JSON.value).then("content")
_IS_AS_IT_SAYS = pl.col("format") == (
    pl.when(pl.col("content").str.starts_with("<"))
    .then(pl.lit(Format.XML.value))
    .otherwise(pl.lit(Format.JSON.value))
)


class Objects:
    """The children of one object in each document of a batch, as columns.

    Where the batch carries none, they must be flat JSON: at `root`, or else where the first document has one.
    """

    def __init__(self, documents: Documents, root: Keys | None = None) -> None:
        self._documents, self._flat = documents, documents.flat
        self.shape = self._flat.shape if self._flat else Shape(root or _first_root(documents))

    @cached_property
    def unread(self) -> pl.Series:
        """The rows that the columns say nothing of."""
        if self._flat is None:
            return self._scanned.to_series().is_null().arg_true()
        return pl.Series(dtype=pl.UInt32) if self._flat.known is None else self._flat.known.not_().arg_true()

    def columns(self, names: Collection[str]) -> pl.DataFrame:
        if self._flat is None:
            return pl.DataFrame([_unquoted(column) for column in self._scanned.select(map(_member, names))])
        columns = self._flat.columns
        absent = pl.Series([None], dtype=pl.String).new_from_index(0, columns.height)
        return pl.DataFrame([columns[name] if name in columns else absent.alias(name) for name in names])

    @cached_property
    def _scanned(self) -> pl.DataFrame:
        before, after = _BEFORE_INSTANCE, ""
        if self.shape.root != INSTANCE:
            before += rf'\{{(?:{_INFO},)?"{pl.escape_regex(self.shape.root[-1])}":'
            after = rf"(?:,{_INFO})?\}}"
        recognised = pl.when(_JSON.str.contains(before + _FLAT + after)).then("content")
        return self._documents.frame.select(recognised.str.replace(before, "").str.extract(f"^{_FLAT}", 0))


def envelope_heads(documents: Documents) -> tuple[list[Document], pl.Series]:
    """The distinct headers and triples of a batch, as envelopes with no instance, and which is each row's.

    Few differ in a batch, so each can be parsed once. A row is null unless both come before its instance.
    """
    content = documents.frame.select(pl.when(_IS_AS_IT_SAYS).then("content")).to_series()
    first = content.head(1).str.extract(_HEAD, 0)
    if first[0] and content.str.starts_with(first[0]).all(ignore_nulls=False):
        distinct, positions = first, pl.zeros(len(content), pl.UInt32, eager=True)
    else:
        heads = content.str.extract(_HEAD, 0)
        distinct, positions = heads.drop_nulls().unique().sort(), heads.rank("dense") - 1
    return list(map(_closed, distinct)), positions


def from_instance_on(documents: Documents, format_: Format) -> pl.Series:
    """The text of each envelope of this format after its headers and triples. Null for any other document."""
    head = _JSON_HEAD if format_ is Format.JSON else _XML_HEAD
    rest = pl.col("content").str.replace(head, "")
    is_cut = (pl.col("format") == format_.value) & (rest.str.len_bytes() < pl.col("content").str.len_bytes())
    return documents.frame.select(pl.when(is_cut).then(rest)).to_series()


def claimed_titles(documents: Documents) -> pl.Series:
    """The title of each envelope whose instance begins with `info`, whose first key is `title`."""
    start = rf'{_BEFORE_INSTANCE}\{{"info":\{{"title":"[^"\\]*"'
    return documents.frame.select(_JSON.str.extract(start, 0).str.split('"').list.get(-2)).to_series()


def json_unescaped(text: pl.Series) -> pl.Series:
    """Of what stands between the quotes of JSON strings."""
    rows = text.str.contains("\\", literal=True).arg_true()
    quoted = '"' + text.gather(rows) + '"'
    return text.clone().scatter(rows, quoted.str.json_path_match("$")) if len(rows) else text


def _first_root(documents: Documents) -> Keys:
    wrapper = re.search(r'"instance":\{(?:"info":\{.*?\},)?"([^"\\]+)":\{', documents.frame["content"][0])
    return (*INSTANCE, wrapper[1]) if wrapper else INSTANCE


def _closed(head: str) -> Document:
    if head.startswith("<"):
        return Document("", f"{head}</es:instance></es:envelope>", Format.XML)
    return Document("", head + "{}}}")


def _member(name: str) -> pl.Expr:
    # Inside a string a quote is always escaped, so this can only match a key.
    member = pl.first().str.extract(rf'[{{,]"{pl.escape_regex(name)}":{_SCALAR}', 0)
    return member.str.slice(len(name) + len(',"":')).alias(name)


def _unquoted(scalars: pl.Series) -> pl.Series:
    text = json_unescaped(scalars.str.strip_prefix('"').str.strip_suffix('"'))
    nulls = (scalars == "null").arg_true()
    return text.scatter(nulls, None) if len(nulls) else text

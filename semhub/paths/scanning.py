"""Reads compact JSON envelopes by column, without parsing them.

Decoding JSON in Polars respells numbers, and took five times as long as these patterns. A document that they
do not recognise gives null, and its caller parses it.
"""

import re
from collections.abc import Collection

import polars as pl

from semhub.model.documents import Document, Documents, Flat, Format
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
_HEAD = rf'^\{{"envelope":\{{"headers":{_OBJECT},"triples":\[{_BALANCED}\],"instance":'
_JSON = pl.when(pl.col("format") == Format.JSON.value).then("content")


def flat_root(documents: Documents) -> Keys:
    """Where the batch's flat objects are, or would be, to judge by its first document."""
    if documents.flat:
        return documents.flat.root
    wrapper = re.search(r'"instance":\{(?:"info":\{.*?\},)?"([^"\\]+)":\{', documents.frame["content"][0])
    return (*INSTANCE, wrapper[1]) if wrapper else INSTANCE


def flat_columns(documents: Documents, root: Keys, names: Collection[str]) -> tuple[pl.DataFrame, pl.Series]:
    """The text of these children of the object at `root`, and the rows where that is not a flat object."""
    if documents.flat and documents.flat.root == root:
        return _chosen(documents.flat, names), pl.Series(dtype=pl.UInt32)
    before, after = _BEFORE_INSTANCE, ""
    if root != INSTANCE:
        before += rf'\{{(?:{_INFO},)?"{pl.escape_regex(root[-1])}":'
        after = rf"(?:,{_INFO})?\}}"
    recognised = pl.when(_JSON.str.contains(before + _FLAT + after)).then("content")
    objects = documents.frame.select(recognised.str.replace(before, "").str.extract(f"^{_FLAT}", 0))
    columns = objects.select(_member(name) for name in names)
    return pl.DataFrame([_unquoted(column) for column in columns]), objects.to_series().is_null().arg_true()


def envelope_heads(documents: Documents) -> tuple[list[Document], pl.Series]:
    """The distinct headers and triples of a batch, as envelopes with no instance, and which is each row's.

    Few differ in a batch, so each can be parsed once. A row is null unless both come before its instance.
    """
    content = documents.frame.select(_JSON).to_series()
    first = content.head(1).str.extract(_HEAD, 0)
    if first[0] and content.str.starts_with(first[0]).all(ignore_nulls=False):
        distinct, positions = first, pl.zeros(len(content), pl.UInt32, eager=True)
    else:
        heads = content.str.extract(_HEAD, 0)
        distinct, positions = heads.drop_nulls().unique().sort(), heads.rank("dense") - 1
    return [Document("", head + "{}}}") for head in distinct], positions


def claimed_titles(documents: Documents) -> pl.Series:
    """The title of each envelope whose instance begins with `info`, whose first key is `title`."""
    start = rf'{_BEFORE_INSTANCE}\{{"info":\{{"title":"[^"\\]*"'
    return documents.frame.select(_JSON.str.extract(start, 0).str.split('"').list.get(-2)).to_series()


def _chosen(flat: Flat, names: Collection[str]) -> pl.DataFrame:
    columns = flat.columns
    absent = pl.Series([None], dtype=pl.String).new_from_index(0, columns.height)
    return pl.DataFrame([columns[name] if name in columns else absent.alias(name) for name in names])


def _member(name: str) -> pl.Expr:
    # Inside a string a quote is always escaped, so this can only match a key.
    member = pl.first().str.extract(rf'[{{,]"{pl.escape_regex(name)}":{_SCALAR}', 0)
    return member.str.slice(len(name) + len(',"":')).alias(name)


def _unquoted(scalars: pl.Series) -> pl.Series:
    escaped = (scalars.str.contains("\\", literal=True) | (scalars == "null")).arg_true()
    text = scalars.str.strip_chars('"')
    return text.scatter(escaped, scalars.gather(escaped).str.json_path_match("$")) if len(escaped) else text

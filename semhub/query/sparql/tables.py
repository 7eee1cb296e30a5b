"""SPARQL results as typed columns."""

from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from semhub.paths.datatypes import dtype_of
from semhub.paths.terms import RELATIVE_BASE, XSD, absolute, relative
from semhub.query.results import Column, Result, type_name
from semhub.views.values import typed_column

_IRI = "iri"
_NUMBERS = ("integer", "decimal", "double")
_ESCAPES = {
    **{f"\\{letter}": character for letter, character in zip('tnrbf"\\', '\t\n\r\b\f"\\', strict=True)},
    **{f"\\u{code:04X}": chr(code) for code in (*range(0x20), 0x7F)},
}

_TERM = pl.first()
_DATATYPE = (
    pl.when(_TERM.str.starts_with("<"))
    .then(pl.lit(_IRI))
    .when(_TERM.str.starts_with('"'))
    .then(_TERM.str.extract(rf'"\^\^<{XSD}(\w+)>$').fill_null("string"))
    .when(_TERM.is_in(["true", "false"]))
    .then(pl.lit("boolean"))
    .when(_TERM.str.starts_with("_"))
    .then(pl.lit("string"))
    .when(_TERM.str.contains_any(["e", "E"]))
    .then(pl.lit("double"))
    .when(_TERM.str.contains(".", literal=True))
    .then(pl.lit("decimal"))
    .when(_TERM.is_not_null())
    .then(pl.lit("integer"))
)
_LEXICAL = (
    pl.when(_TERM.str.starts_with('"'))
    .then(_TERM.str.replace(r'"[^"]*$', "").str.slice(1).str.replace_many(_ESCAPES))
    .otherwise(_TERM.str.strip_prefix("<").str.strip_suffix(">"))
)


def from_solutions(tsv: bytes, order: Sequence[str]) -> Result:
    """`order`, if it is filled, ranks the variables."""
    header, _, body = tsv.decode().partition("\n")
    names = [variable[1:] for variable in header.split("\t") if variable]
    cells = _lines(body).str.split("\t")
    columns = [cells.list.get(index).replace("", None).alias(name) for index, name in enumerate(names)]
    ranks = {name: rank for rank, name in enumerate(order)}
    return _result(sorted(columns, key=lambda column: ranks.get(column.name, len(ranks))))


def from_boolean(tsv: bytes) -> Result:
    return _result([pl.Series("boolean", [tsv.decode().strip()])])


def from_triples(n_triples: bytes) -> Result:
    return _result(_terms(_lines(n_triples.decode()).str.strip_suffix(" .")))


def texts_of(triples: Sequence[str]) -> list[pl.Series]:
    """What `STR` gives for the subjects, the predicates and the objects of stored triples."""
    bases = {stored: relative(stored) for stored in (RELATIVE_BASE, absolute("/"))}
    terms = _terms(pl.Series(triples, dtype=pl.String).str.replace_many(bases))
    return [term.to_frame().select(_LEXICAL).to_series() for term in terms]


def _terms(triples: pl.Series) -> list[pl.Series]:
    parts = triples.str.splitn(" ", 3).struct.rename_fields(["subject", "predicate", "object"])
    return parts.struct.unnest().get_columns()


def _lines(text: str) -> pl.Series:
    return pl.Series(text.split("\n")[:-1], dtype=pl.String)


def _result(terms: Sequence[pl.Series]) -> Result:
    columns, arrays = [], []
    for term in terms:
        values, datatype = _values(term)
        array = values.to_arrow(compat_level=pl.CompatLevel.oldest())
        reported = {_IRI: "sem:iri", "string": type_name(array.type)}.get(datatype, f"xs:{datatype}")
        columns.append(Column(term.name, term.name, reported))
        arrays.append(array)
    return Result(tuple(columns), pa.table(arrays, names=[term.name for term in terms]))


def _values(terms: pl.Series) -> tuple[pl.Series, str]:
    """A column whose values are not all of one type is text."""
    text, kinds = terms.to_frame().select(text=_LEXICAL, kinds=_DATATYPE)
    datatypes = {"double" if kind == "float" else kind for kind in kinds.unique().drop_nulls()}
    if datatypes and datatypes <= set(_NUMBERS):
        datatypes = {max(datatypes, key=_NUMBERS.index)}
    if len(datatypes) != 1:
        return text, "string"
    if dtype_of(datatype := datatypes.pop()) == pl.String:
        return text, datatype
    values = typed_column(text, datatype)
    return (values, datatype) if values.null_count() == text.null_count() else (text, "string")

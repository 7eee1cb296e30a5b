"""N-Quads text, built by column."""

import polars as pl

from semhub.store.vocabulary import XSD, escaped

QUAD_SCHEMA = pl.Schema({"triple": pl.String(), "graph": pl.String()})
"""`triple` is N-Triples text with no final dot. `graph` is an IRI, or empty for the default graph."""

_FEW = 32  # Up to here a list is quicker than the calls that work on columns.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
_QUOTE = pl.lit('"')


def iris(prefix: str, keys: pl.Series) -> pl.Series:
    """`<prefix + key>` for each key."""
    if len(keys) <= _FEW:
        return pl.Series(
            [key if key is None else f"<{prefix}{escaped(key)}>" for key in keys.to_list()], dtype=pl.String
        )
    odd = keys.str.contains(r"[^A-Za-z0-9._~/-]").arg_true()
    if len(odd):
        keys = keys.clone().scatter(odd, [escaped(key) for key in keys[odd]])
    return f"<{prefix}" + keys + ">"


def literal(text: pl.Expr, suffix: pl.Expr | None = None) -> pl.Expr:
    parts = [_QUOTE, text.str.replace_many(_ESCAPES), _QUOTE]
    return pl.concat_str(parts if suffix is None else [*parts, suffix])


def datatype_suffix(datatype: str | None) -> str:
    return "" if datatype in {None, "string", "iri"} else f"^^<{XSD}{datatype}>"


def term(iri: str) -> pl.Expr:
    return pl.lit(f"<{iri}>")


def quads(
    frame: pl.DataFrame,
    graph: str | pl.Expr,
    *statements: tuple[str | pl.Expr, pl.Expr],
    subject: str = "subject",
) -> pl.DataFrame:
    """A quad per row and (predicate, object) statement. A null object gives none."""
    triples = [
        pl.concat_str(
            subject, term(predicate) if isinstance(predicate, str) else predicate, object_, separator=" "
        )
        for predicate, object_ in statements
    ]
    # Handing work to Polars' threads costs more than a few rows do, and with many the loaders have both cores.
    if isinstance(graph, str):
        found = frame.select_seq(triple=pl.concat(triples, rechunk=False), graph=pl.lit(graph))
    else:
        found = pl.concat(frame.select_seq(triple=triple, graph=graph) for triple in triples)
    return found.filter(found["triple"].is_not_null()) if found["triple"].has_nulls() else found

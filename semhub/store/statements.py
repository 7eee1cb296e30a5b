"""The triples that users query, derived from the rows that the hub writes."""

from collections.abc import Iterable

import polars as pl
from pyoxigraph import RdfFormat, Store

from semhub.model.decisions import Bundle, named_keys
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.paths.instances import leaf_values
from semhub.store import vocabulary as v
from semhub.store.shelves import BUNDLES, shelves_of
from semhub.store.terms import datatype_suffix, iris, literal, quads, term


def of_records(name: str, entity_type: EntityType | None, records: Documents) -> list[pl.DataFrame]:
    rows = records.frame
    rows = rows.with_columns(
        subject=iris(shelves_of(name).records.prefix, rows["key"]), staged=iris(v.STAGED, rows["origin"])
    )
    labels = [(f"{v.HUB}source", "source"), (f"{v.HUB}sourceId", "source_id"), (v.URI, "uri")]
    return [
        quads(rows, v.RECORDS_GRAPH, *((predicate, literal(pl.col(column))) for predicate, column in labels)),
        quads(rows, v.PROVENANCE_GRAPH, (v.PRIMARY_SOURCE, pl.col("staged"))),
        *_of_values(entity_type, records, rows["subject"], v.RECORDS_GRAPH, v.PII_RECORDS_GRAPH),
    ]


def of_entities(
    name: str, entity_type: EntityType | None, rows: pl.DataFrame, envelopes: Documents
) -> list[pl.DataFrame]:
    """`rows` are those of live entities and of former ids alike; `envelopes` are the live ones', in order."""
    prefix = shelves_of(name).records.prefix
    is_live = pl.col("members").list.len().fill_null(0) > 0
    rows = rows.with_columns(subject=iris(v.ENTITY, rows["key"]), anchor=iris(prefix, rows["anchor"]))
    live = rows.filter(is_live)
    other = pl.concat_str(pl.lit(f"<{v.ENTITY}"), "other_id", pl.lit(">"))
    about = quads(
        rows,
        v.PROVENANCE_GRAPH,
        (v.ANCHOR, pl.col("anchor")),
        (v.REDIRECTS_TO, pl.when(~is_live).then(other)),
        (f"{v.HUB}change", pl.when(pl.col("version") > 1).then(literal(pl.col("kind")))),
        (f"{v.PROV}wasRevisionOf", _revision(pl.col("version") - 1)),
        (v.STALE, pl.when("stale").then(literal(pl.lit(name)))),
    )
    type_iri = entity_type.iri if entity_type else f"{v.HUB}{name}"
    return [
        about,
        _of_members(live, prefix, v.DERIVED_FROM),
        quads(live, v.DEFAULT_GRAPH, (v.TYPE, term(type_iri))),
        *_of_values(entity_type, envelopes, live["subject"], v.DEFAULT_GRAPH, v.PII_GRAPH, live["links"]),
    ]


def of_revisions(name: str, entity_type: EntityType | None, rows: pl.DataFrame) -> list[pl.DataFrame]:
    entity_id = pl.col("key").str.split("/").list.first()
    rows = rows.with_columns(subject=iris(v.REVISION, rows["key"]), key=entity_id)
    live = rows.filter(pl.col("members").list.len() > 0)
    about = quads(
        rows,
        v.PROVENANCE_GRAPH,
        (f"{v.PROV}specializationOf", pl.concat_str(pl.lit(f"<{v.ENTITY}"), "key", pl.lit(">"))),
        (f"{v.PROV}wasRevisionOf", _revision(pl.col("version") - 1)),
        (f"{v.HUB}change", literal(pl.col("kind"))),
    )
    return [
        about,
        _of_members(live, shelves_of(name).records.prefix, f"{v.PROV}wasInfluencedBy"),
        *_of_values(entity_type, served(live), live["subject"], v.PROVENANCE_GRAPH, v.PII_RECORDS_GRAPH),
    ]


def of_reviews(name: str, rows: pl.DataFrame) -> list[pl.DataFrame]:
    shelves = shelves_of(name)
    rows = rows.with_columns(
        subject=iris(shelves.reviews.prefix, rows["key"]),
        left=iris(shelves.records.prefix, rows["left"]),
        right=iris(shelves.records.prefix, rows["right"]),
    )
    return [quads(rows, v.PROVENANCE_GRAPH, (v.CANDIDATE, pl.col("left")), (v.CANDIDATE, pl.col("right")))]


def of_bundles(bundles: Iterable[Bundle]) -> list[pl.DataFrame]:
    """Who decided what about which records. A pinned value may be personal, so it stays in the row."""
    rows = pl.DataFrame(
        [
            {
                "subject": f"<{BUNDLES.subject(str(bundle.number))}>",
                "author": f"<{v.AGENT}{v.escaped(bundle.author)}>",
                "time": bundle.time.isoformat(),
                "action": bundle.action,
                "reason": bundle.reason,
                "revoked": str(bundle.revoked).lower(),
                "record": [
                    f"<{shelves_of(decision.entity_type).records.subject(key)}>"
                    for decision in bundle.decisions
                    for key in named_keys(decision)
                ],
            }
            for bundle in bundles
        ],
        schema_overrides={"record": pl.List(pl.String)},
    )
    about = quads(
        rows,
        v.PROVENANCE_GRAPH,
        (v.TYPE, term(f"{v.HUB}Decision")),
        (f"{v.PROV}wasAttributedTo", pl.col("author")),
        (f"{v.PROV}generatedAtTime", literal(pl.col("time"), pl.lit(datatype_suffix("dateTime")))),
        (f"{v.HUB}action", literal(pl.col("action"))),
        (f"{v.RDFS}comment", literal(pl.col("reason"))),
        (f"{v.HUB}revoked", literal(pl.col("revoked"), pl.lit(datatype_suffix("boolean")))),
    )
    return [about, quads(rows.explode("record"), v.PROVENANCE_GRAPH, (f"{v.HUB}about", pl.col("record")))]


def supplied(subjects: pl.Series, triples: pl.DataFrame) -> list[pl.DataFrame]:
    """Triples [row, triple, graph] about anything, each with its supplier, so that the last one takes it away."""
    if not triples.height:
        return []
    triples = triples.with_columns(subject=subjects[triples["row"]])
    triple = pl.col("triple")
    about_rows = triple.str.starts_with(f"<{v.BASE}") & ~triple.str.starts_with(pl.col("subject"))
    if len(typed := triples.filter(about_rows, triple.str.contains('"[@^]'))["triple"].unique()):
        # Writing such a row reads these triples back, and must then find their suppliers by that spelling.
        triples = triples.with_columns(triple.replace(typed, list(map(_as_stored, typed))))
    statement = literal(pl.concat_str("graph", "triple", separator=" "))
    return [triples.select("triple", "graph"), quads(triples, v.DOCUMENTS_GRAPH, (v.SUPPLIES, statement))]


def _as_stored(triple: str) -> str:
    (scratch := Store()).load(f"{triple} .", RdfFormat.N_TRIPLES, lenient=True)
    return str(next(iter(scratch)).triple)


def served(entities: pl.DataFrame) -> Documents:
    """The served envelopes of entity rows."""
    return Documents.from_columns(entities.select("uri", "content", "format", "collections"))


def golden(entities: pl.DataFrame) -> Documents:
    """Their envelopes as merged: with every value that was kept, and foreign keys as they were sent."""
    return served(entities.with_columns(content=pl.coalesce("golden", "content")))


def _revision(version: pl.Expr) -> pl.Expr:
    return pl.when(version > 0).then(
        pl.concat_str(pl.lit(f"<{v.REVISION}"), "key", pl.lit("/"), version, pl.lit(">"))
    )


def _of_members(live: pl.DataFrame, prefix: str, predicate: str) -> pl.DataFrame:
    members = live.select("subject", "members").explode("members")
    members = members.with_columns(members=iris(prefix, members["members"]))
    return quads(members, v.PROVENANCE_GRAPH, (predicate, pl.col("members")))


def _of_values(
    entity_type: EntityType | None,
    documents: Documents,
    subjects: pl.Series,
    graph: str,
    pii_graph: str,
    links: pl.Series | None = None,
) -> list[pl.DataFrame]:
    """A triple per value. A structured value is a node, `subject#home/1`; a resolved foreign key an edge."""
    if not len(documents):
        return []
    values = leaf_values(documents, entity_type)
    values = values.with_columns(subject=subjects[values["row"]])
    found = []
    if entity_type and (nested := values.filter(pl.col("node") != "")).height:
        found.append(_of_nodes(entity_type, nested, graph, pii_graph))
        values = values.with_columns(subject=_node(values["node"]))
    object_ = literal(pl.col("value"), pl.col("suffix"))
    if links is not None and entity_type and entity_type.foreign_keys():
        targets = links.to_frame("link").with_row_index("row").explode("link").unnest("link")
        values = values.join(targets, on=["row", "property", "value"], how="left")
        object_ = pl.coalesce(pl.concat_str(pl.lit(f"<{v.ENTITY}"), "target", pl.lit(">")), object_)
    values = _with_predicates(values, entity_type, graph, pii_graph)
    return [*found, quads(values, pl.col("graph"), (pl.col("predicate"), object_))]


def _of_nodes(entity_type: EntityType, nested: pl.DataFrame, graph: str, pii_graph: str) -> pl.DataFrame:
    """The edges from each subject down to its structured values."""
    steps = [
        (node, "/".join(parts[: end - 2]), "/".join(parts[:end]), ".".join(parts[:end:2]))
        for node in nested["node"].unique()
        for parts in [node.split("/")]
        for end in range(2, len(parts) + 1, 2)
    ]
    chain = pl.DataFrame(steps, schema=["node", "parent", "child", "property"], orient="row")
    edges = nested.select("subject", "node").unique().join(chain, on="node").unique(["subject", "child"])
    edges = _with_predicates(edges, entity_type, graph, pii_graph)
    edges = edges.with_columns(subject=_node(edges["parent"]), child=_node(edges["child"]))
    return quads(edges, pl.col("graph"), (pl.col("predicate"), pl.col("child")))


def _node(names: pl.Series) -> pl.Expr:
    below = pl.concat_str(pl.col("subject").str.head(-1), iris("#", names).str.slice(1))
    return pl.when(names == "").then("subject").otherwise(below)


def _with_predicates(
    values: pl.DataFrame, entity_type: EntityType | None, graph: str, pii_graph: str
) -> pl.DataFrame:
    """Adds each `property`'s predicate, datatype suffix and graph."""
    paths = values["property"].unique().sort()
    rows = []
    for path in paths:
        chain = entity_type.chain(path) if entity_type else ()
        suffix = datatype_suffix(chain[-1].datatype) if chain else ""
        home = pii_graph if any(step.pii for step in chain) else graph
        rows.append((f"<{v.property_iri(entity_type, path)}>", suffix, home))
    known = pl.DataFrame(rows, dict.fromkeys(("predicate", "suffix", "graph"), pl.String), orient="row")
    places = values["property"].cast(pl.Enum(paths)).to_physical().cast(pl.UInt32)
    return values.hstack([column[places] for column in known])

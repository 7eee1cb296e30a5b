"""Turns changes into the quads of one commit, and those into one atomic write."""

import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import cast

import orjson
import polars as pl
from pyoxigraph import Literal, RdfFormat, parse

from semhub.store import vocabulary as v
from semhub.store.changes import Activity, Changes, Part
from semhub.store.quad_reader import Quad
from semhub.store.reader import Reader, changed_predicate
from semhub.store.shelves import COMMITS, FEED
from semhub.store.terms import QUAD_SCHEMA, iris, literal, quads

_SUPPLIES = f" <{v.SUPPLIES}> "
_NEVER_SUPPLIED = {v.DOCUMENTS_GRAPH, v.PROVENANCE_GRAPH, v.RECORDS_GRAPH, v.PII_RECORDS_GRAPH}


def stored_rows(part: Part, number: int) -> pl.DataFrame:
    """The rows as they will be read."""
    filled = pl.col("commit").fill_null(number), pl.col("content").fill_null("")
    return part.shelf.rows(part.rows).with_columns_seq(filled)


def part_quads(part: Part, number: int) -> list[pl.DataFrame]:
    """Each row's literal, and all that is derived from it."""
    if not part.rows.height:
        return []
    shelf, rows = part.shelf, stored_rows(part, number)
    rows = rows.hstack([iris(shelf.prefix, rows["key"]).alias("subject")])
    found = [quads(rows, v.DOCUMENTS_GRAPH, (shelf.predicate, literal(shelf.encoded))), *part.quads]
    if shelf.traced:
        commit = pl.concat_str(pl.lit(f"<{v.COMMIT}"), "commit", pl.lit(">"))
        found.append(quads(rows, v.PROVENANCE_GRAPH, (v.GENERATED_BY, commit)))
    return found


def commit_quads(changes: Changes, activity: Activity, number: int, issued_ids: int) -> pl.DataFrame:
    """The commit's number, its events and its changed keys travel with its rows, so they land together."""
    commit, agent = f"<{v.COMMIT}{number}>", f"<{v.AGENT}{v.escaped(activity.author)}>"
    header = {"key": str(number), "commit": number, **asdict(activity), "issued_ids": issued_ids}
    internal = [f"{commit} <{COMMITS.predicate}> {_row(header, '')}"]
    for part in filter(None, changes.parts):
        internal.append(
            f"{commit} <{changed_predicate(part.shelf)}> {Literal(orjson.dumps(part.keys).decode())}"
        )
    if changes.events is not None and changes.events.height:
        feed = _row({"key": str(number), "commit": number}, changes.events.write_ndjson())
        internal.append(f"<{FEED.prefix}{number}> <{FEED.predicate}> {feed}")
    public = [
        f"{commit} <{v.TYPE}> <{v.PROV}Activity>",
        f'{commit} <{v.HUB}number> "{number}"^^<{v.XSD}integer>',
        f"{commit} <{v.HUB}action> {Literal(activity.action)}",
        f'{commit} <{v.PROV}startedAtTime> "{activity.time.isoformat()}"^^<{v.XSD}dateTime>',
        f"{commit} <{v.PROV}wasAssociatedWith> {agent}",
        f"{agent} <{v.TYPE}> <{v.PROV}Agent>",
        f"{agent} <{v.RDFS}label> {Literal(activity.author)}",
    ]
    if activity.reason:
        public.append(f"{commit} <{v.RDFS}comment> {Literal(activity.reason)}")
    if activity.job:
        public.append(f"{commit} <{v.HUB}job> {Literal(activity.job)}")
    graphs = [v.DOCUMENTS_GRAPH] * len(internal) + [v.PROVENANCE_GRAPH] * len(public)
    own = pl.DataFrame({"triple": internal + public, "graph": graphs}, schema=QUAD_SCHEMA)
    return pl.concat([own, *(frame for part in changes.parts for frame in part_quads(part, number))])


def with_reason(reader: Reader, key: str, reason: str) -> Part:
    """An earlier commit as it is, but for its reason."""
    commit = f"<{COMMITS.subject(key)}>"
    row, comment = f"{commit} <{COMMITS.predicate}> ", f"{commit} <{v.RDFS}comment> "
    kept = [quad for quad in reader.quads_of(commit[1:-1]) if not quad[0].startswith((row, comment))]
    derived = pl.DataFrame(
        [*kept, (f"{comment}{Literal(reason)}", v.PROVENANCE_GRAPH)], QUAD_SCHEMA, orient="row"
    )
    return Part(COMMITS, reader.rows(COMMITS, [key]).with_columns(reason=pl.lit(reason)), quads=[derived])


def _row(header: dict[str, object], content: str) -> Literal:
    return Literal(f"{orjson.dumps(header).decode()}\n{content}")


def n_quads(frame: pl.DataFrame) -> bytes:
    graph = pl.col("graph")
    end = pl.when(graph == "").then(pl.lit(".")).otherwise(pl.concat_str(pl.lit("<"), graph, pl.lit("> .")))
    text = io.BytesIO()
    frame.select("triple", end).write_csv(text, separator=" ", include_header=False, quote_style="never")
    return text.getvalue()


def stored_quads(reader: Reader, changes: Changes) -> set[Quad]:
    """The documents graph is always read, as another release or a template may have spelt it otherwise."""
    found: set[Quad] = set()
    for part in changes.parts:
        if part.former is None:
            found.update(quad for key in part.keys for quad in reader.quads_of(part.shelf.subject(key)))
        elif part.former:
            derived = pl.concat(part_quads(part.former, 0))
            found.update(derived.filter(pl.col("graph") != v.DOCUMENTS_GRAPH).iter_rows())
            found.update(reader.documents_quads_of(map(part.shelf.subject, part.former.keys)))
    return found


def update_text(reader: Reader, subjects: set[str], stored: set[Quad], new: pl.DataFrame) -> tuple[str, int]:
    """One SPARQL update that takes some subjects from their stored quads to `new`, and its size."""
    wanted = set(new.iter_rows())
    gone = stored - wanted
    gone |= _claimed(gone) - wanted
    gone -= supplied_by_others(reader, gone, subjects)
    # Oxigraph respells typed literals, so one value may be in both sets; deleting first keeps it.
    added = wanted - stored
    return f"DELETE DATA {{{_blocks(gone)}}};\nINSERT DATA {{{_blocks(added)}}}", len(gone) + len(added)


def _claimed(found: set[Quad]) -> set[Quad]:
    """The triples that some of these quads say that their subjects supply."""
    claims = "".join(f"{triple} .\n" for triple, _ in found if triple.startswith(_SUPPLIES, triple.find(" ")))
    statements = (
        (cast(Literal, quad.object).value for quad in parse(claims, RdfFormat.N_TRIPLES)) if claims else ()
    )
    return {(triple, graph) for graph, _, triple in (statement.partition(" ") for statement in statements)}


def supplied_by_others(reader: Reader, found: Iterable[Quad], subjects: set[str]) -> set[Quad]:
    """Those that a row other than these supplies, as reference triples about an entity are."""
    statements = {
        f"{graph} {triple}": (triple, graph) for triple, graph in found if graph not in _NEVER_SUPPLIED
    }
    if not statements or not reader.holds(v.SUPPLIES):
        return set()
    suppliers = reader.subjects(v.SUPPLIES, v.DOCUMENTS_GRAPH, statements, f"{v.XSD}string")
    return {statements[statement] for statement, supplier in suppliers if supplier not in subjects}


def _blocks(found: Iterable[Quad]) -> str:
    by_graph = defaultdict(list)
    for triple, graph in found:
        by_graph[graph].append(triple)
    blocks = {graph: " .\n".join(triples) for graph, triples in by_graph.items()}
    return "\n".join(
        f"GRAPH <{graph}> {{{text}}}" if graph else f"{text} ." for graph, text in blocks.items()
    )

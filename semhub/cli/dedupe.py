"""`dedupe` and `evaluate`."""

import json
from pathlib import Path
from typing import Literal

from semhub.cli.columns import NO_FLAGS, ColumnFlags, Corrections, listed, named_files, pairs
from semhub.cli.output import Flag, Scheduler, counted, print_table, printable, progress_bars, say
from semhub.model.errors import InputError


def dedupe(
    *files: Path,
    out: Path,
    flags: ColumnFlags = NO_FLAGS,
    map: Corrections = (),
    match_options: Path | None = None,
    merge_options: Path | None = None,
    trust: str = "",
    decisions: Path | None = None,
    clusters_only: Flag = False,
    scheduler: Scheduler = None,
) -> None:
    """Find the duplicates in some files, with no project and no rules.

    Args:
        files: Tables of records: CSV, Excel, Parquet, JSON or XML. SOURCE=FILE names the source.
        out: The folder for the results.
        match_options: Rules, or a model that was learned before. Default: learned from the files.
        merge_options: How values survive into golden records.
        trust: Sources, the most trusted first, such as crm,billing. Then the newest value wins.
        decisions: A review.csv whose decision column has been filled in.
        clusters_only: Write only clusters.csv.
    """
    from semhub.hub.dedupe.dedupe import dedupe as run
    from semhub.hub.dedupe.results import REJECTS, REVIEW

    if not files:
        raise InputError("no file is named", "Try: semhub dedupe customers.csv --out result")
    with progress_bars() as progress:
        result = run(
            named_files(files),
            out,
            columns=flags.columns(),
            map=pairs("--map", map),
            match_options=match_options,
            merge_options=merge_options,
            trust=listed(trust),
            decisions=decisions,
            clusters_only=clusters_only,
            scheduler=scheduler,
            progress=progress,
        )
    if alignment := result.records.alignment:
        print_table(["property", *alignment.sources], list(alignment.rows()))
        print()
    for note in result.notes:
        say(printable(note))
    if rejects := len(result.records.rejects):
        say(f"{counted(rejects, 'row was', 'rows were')} set aside: see {out / REJECTS}.")
    records = counted(len(result.records), "record is", "records are")
    print(f"{records} {counted(result.entities, 'entity', 'entities')}. The results are in {out}.")
    if not clusters_only and result.open_reviews:
        doubts = counted(result.open_reviews, "pair is", "pairs are")
        print(f"{doubts} in doubt: fill in {out / REVIEW}, and pass it as --decisions.")


def evaluate(clusters: Path, truth: Path, *, format: Literal["table", "json"] = "table") -> None:
    """Score clusters against the true ones.

    Args:
        clusters: The clusters.csv that dedupe wrote, or any table of id and cluster.
        truth: A table of id and cluster, for all the records or a sample.
        format: How to print the result.
    """
    from semhub.hub.dedupe.evaluation import evaluate as run

    found = run(clusters, truth)
    measures = {
        name: {"precision": round(a.precision, 5), "recall": round(a.recall, 5), "f1": round(a.f1, 5)}
        for name, a in (("pairwise", found.pairwise), ("bcubed", found.bcubed))
    }
    if format == "json":
        print(json.dumps({"records": found.records, **measures}, indent=2))
    else:
        print_table(
            ["measure", "precision", "recall", "f1"],
            [[name, *row.values()] for name, row in measures.items()],
        )

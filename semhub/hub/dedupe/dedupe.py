"""Masters files or data frames with no project and no store."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from semhub.hub.dedupe.inputs import Records, is_file, named_inputs, read_records
from semhub.hub.dedupe.matching import (
    given_matching,
    learned_matching,
    options_text,
    resources_beside,
)
from semhub.hub.dedupe.results import OUTPUTS, Deduplicated, File, Frame
from semhub.hub.dedupe.review import as_decisions, read_decided
from semhub.hub.scale_out import on_cluster
from semhub.learning.learner import LABEL_SCHEMA
from semhub.matching.clustering.groups import Population, cluster
from semhub.matching.links import find_links
from semhub.model.columns import Columns, columns_of
from semhub.model.errors import InputError, suggest
from semhub.model.progress import Progress, silent

if TYPE_CHECKING:
    from semhub.model.hooks import Resources
    from semhub.model.merge_options import MergeOptions


def dedupe(
    data: Any,
    out: File | None = None,
    *,
    id: str | Mapping[str, str] | None = None,
    source: str | None = None,
    updated: str | Mapping[str, str] | None = None,
    unique_per_source: bool = False,
    columns: Columns | None = None,
    map: Mapping[str, str] | None = None,
    match_options: File | None = None,
    merge_options: File | None = None,
    trust: Sequence[str] = (),
    decisions: File | Frame | None = None,
    clusters_only: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Deduplicated:
    """Finds the records that are the same entity, and writes the results to the folder `out` if one is given.

    `data` is a file or a data frame, a list of them, or a mapping of source names to them. `id` and `updated`
    name a column, or a column for each source. `columns` says all that and more, in their place. `map` corrects
    the alignment of their headers, as in `{"crm.Surname": "last_name"}`.
    `scheduler` is the address of a Dask scheduler to spread the work over.
    """
    inputs = named_inputs(data)
    if out is not None:
        _check_not_overwritten([Path(item) for _, item in inputs if is_file(item)], Path(out))
    columns = columns or columns_of(id, source, updated, unique_per_source)
    progress("reading", 0, None)
    records = read_records(inputs, columns, map)
    merging = _merging(merge_options, trust, records)
    decided = LABEL_SCHEMA.to_frame() if decisions is None else read_decided(decisions, records)
    sources, keys = records.about["source"], records.about["key"]
    if columns.unique_per_source and sources.n_unique() == 1:
        problem = f"all the records are from {sources[0]}, which is declared to hold no duplicates"
        raise InputError(
            problem, "Name the column of sources with --source, or leave out --unique-per-source."
        )

    with on_cluster(scheduler):
        if match_options is None:
            matching = learned_matching(records, columns.unique_per_source, progress)
        else:
            matching = given_matching(records, columns.unique_per_source, Path(match_options))
        matcher, features = matching.matcher, matching.features
        found = find_links(matcher, features, keys=keys, progress=progress)
        progress("clustering", 0, None)
        population = Population.of(matcher, features, keys, sources)
        clustering = cluster(population, found.links, matcher.linking, as_decisions(decided, records))

        result = Deduplicated(
            records, matching, found, clustering, decided, merging, _converter(inputs[0][1])
        )
        if out is not None:
            progress("writing", 0, None)
            result.write(out, clusters_only)
        elif scheduler and not clusters_only:
            result.merge()
    return result


def _merging(
    file: File | None, trust: Sequence[str], records: Records
) -> Callable[[], tuple[MergeOptions, Resources | None]]:
    """Checks now what can be checked, and leaves the import of the merge engine to those who merge."""
    if file is not None:
        from semhub.project.merge_options.reader import read_merge_options

        if trust:
            raise InputError("both merge options and an order of trust are given", "Keep one of them.")
        options = read_merge_options(options_text(Path(file)), {}, Path(file), False)
        return lambda: (options, resources_beside(Path(file)))
    known = records.about["source"].unique().to_list() if trust else []
    for name in trust:
        if name not in known:
            raise InputError(f"there is no source {name!r} to trust", suggest(name, known))

    def trusted() -> tuple[MergeOptions, None]:
        from semhub.model.merge_options import trusting

        return trusting(None, trust), None

    return trusted


def _check_not_overwritten(files: Sequence[Path], out: Path) -> None:
    outputs = {(out / name).resolve() for name in OUTPUTS}
    for file in files:
        if file.resolve() in outputs:
            raise InputError("the results would overwrite this input", "Name another folder for them.", file)


def _converter(given: object) -> Callable[[pl.DataFrame], Frame]:
    library = type(given).__module__.partition(".")[0]
    return {"pandas": pl.DataFrame.to_pandas, "pyarrow": pl.DataFrame.to_arrow}.get(
        library, pl.DataFrame.clone
    )

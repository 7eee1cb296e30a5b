"""The order of work on each batch of a step: hooks, the step itself, hooks again, and the write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.flows.hooks import StepHooks
from semhub.hub.flows.jobs import StepRun
from semhub.hub.flows.writing import Outputs, Writer, stamped
from semhub.hub.intake import refused_by_templates, rejects_for
from semhub.model.documents import Database, Documents
from semhub.model.errors import HookError
from semhub.model.flows import StepKind

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

BULK_ROWS = 100_000
"""Where no hook can tell, batches are this large whatever `batchSize` says. So are writes."""

Main = Callable[[Documents], tuple[Outputs, dict[int, str]]]
"""A step's own work: its outputs, and by row why a document gave none."""


class CancelledError(Exception):
    """Ends a step between two batches."""


@dataclass(slots=True)
class Context:
    """What the steps of one job share."""

    draft: Draft
    cancelled: Event = field(default_factory=Event)
    force: bool = False
    probe: bool = False
    """Whether records are matched as they are written, as in a load."""
    written: dict[Database, list[pl.Series]] = field(default_factory=lambda: defaultdict(list))

    def uris_written(self, database: Database) -> pl.Series:
        return pl.concat([pl.Series(dtype=pl.String), *self.written[database]]).unique(maintain_order=True)


class Batches:
    def __init__(self, context: Context, run: StepRun, hooks: StepHooks, in_bulk: bool) -> None:
        self._context, self._run, self._hooks, self._in_bulk = context, run, hooks, in_bulk
        self._writer = Writer(context.draft, run.step, run.counts, context.probe)
        self._outputs: dict[str | None, list[Documents]] = defaultdict(list)
        self._origins: list[pl.Series] = []
        self.processed: list[pl.Series] = []
        """The URIs of the source documents that succeeded, and are written."""

    def process(self, documents: Documents, main: Main, total: int | None) -> None:
        run = self._run
        size = BULK_ROWS if self._in_bulk else run.step.batch_size
        try:
            for start in range(0, len(documents), size):
                self._context.draft.progress(run.step.title, run.counts.read, total)
                if self._context.cancelled.is_set():
                    raise CancelledError
                self._batch(documents.take(slice(start, start + size)), main)
                if run.must_stop:
                    return
                if (start + size) // BULK_ROWS > start // BULK_ROWS:
                    self._write()
        finally:
            self._write()

    def _batch(self, given: Documents, main: Main) -> None:
        run, step, batch = self._run, self._run.step, given
        try:
            batch = self._hooks.before(given)
            outputs, failures = main(batch)
            if failures and step.stop_on_error and self._in_bulk:
                # Nothing after the first failure is written.
                given = batch = batch.take(slice(min(failures) + 1))
                outputs, failures = main(batch)
            own = step.kind is not StepKind.MAPPING or bool(step.main)
            outputs = self._hooks.after({name: stamped(each, step, own) for name, each in outputs.items()})
            outputs = {
                name: each.with_columns(source=pl.col("source").fill_null(step.name))
                for name, each in outputs.items()
            }
            outputs = self._checked(batch, outputs, failures)
        except HookError as error:
            batch, outputs, failures = given, {}, dict.fromkeys(range(len(given)), str(error))
        rows = sorted(failures)
        run.counts.reject(rejects_for(batch, rows, [failures[row] for row in rows]))
        run.counts.accepted += max(len(given) - len(rows), 0)
        run.failed_batches += bool(rows)
        run.successful_batches += not rows
        uris = given.frame["uri"]
        if rows:
            uris = uris.filter(~uris.is_in(batch.frame["uri"].gather(rows).implode()))
        self._origins.append(uris)
        for name, documents in outputs.items():
            self._outputs[name].append(documents)

    def _checked(self, batch: Documents, outputs: Outputs, failures: dict[int, str]) -> Outputs:
        """A template that refuses an output fails its source document, which `failures` gains."""
        if self._run.step.target_database is not Database.FINAL:
            return outputs
        made_from = pl.coalesce("origin", "uri")
        reasons: dict[str, str] = {}
        for documents in outputs.values():
            if (refused := refused_by_templates(self._context.draft, documents)) is not None:
                origins = documents.frame.select(made_from).to_series().gather(refused["row"])
                reasons |= dict(zip(origins, refused["reason"], strict=True))
        if not reasons:
            return outputs
        failures |= {row: reasons[uri] for row, uri in enumerate(batch.frame["uri"]) if uri in reasons}
        return {
            name: documents.filter(~made_from.is_in(list(reasons))) for name, documents in outputs.items()
        }

    def _write(self) -> None:
        if not self._origins:
            return
        outputs = {name: Documents.concat(parts) for name, parts in self._outputs.items()}
        origins = pl.concat(self._origins)
        self._outputs, self._origins = defaultdict(list), []
        if self._run.step.writes_output:
            self._writer.write(outputs, origins)
            written = self._context.written[self._run.step.target_database]
            written += [each.frame["uri"] for each in outputs.values()]
        self.processed.append(origins)

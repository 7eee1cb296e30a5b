"""Takes the jobs of one run through their steps, in one draft."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING

import orjson
import polars as pl

from semhub.hub.flows.batches import CancelledError
from semhub.hub.flows.jobs import Job, JobStatus, StepRun, StepStatus, now
from semhub.hub.flows.reruns import Reruns
from semhub.hub.outcome import Outcome
from semhub.hub.workspace import Workspace
from semhub.model.documents import Database
from semhub.model.errors import ConfigError, InputError, LimitError
from semhub.store.shelves import JOBS, shelf

if TYPE_CHECKING:
    from semhub.hub.draft import Draft
    from semhub.hub.flows.steps import ReadyStep

PROCESSED = shelf("processed")
"""The URIs that a step is not to take again, as a JSON list: by flow and step, or by job and step."""

REMEMBERED_JOBS = 200


@dataclass(slots=True)
class LiveJobs:
    """The jobs of this process, with the switch that cancels each."""

    jobs: OrderedDict[str, tuple[Job, Event]] = field(default_factory=OrderedDict)

    @classmethod
    def start(cls, workspace: Workspace) -> LiveJobs:
        workspace.forgetting.append((live := cls())._forget_ended)
        return live

    def add(self, job: Job, cancelled: Event) -> None:
        self.jobs[job.id] = job, cancelled
        if len(self.jobs) > REMEMBERED_JOBS:
            self.jobs.popitem(last=False)

    def _forget_ended(self) -> None:
        self.jobs = OrderedDict((key, live) for key, live in self.jobs.items() if live[0].ended is None)


class Runner:
    """Work is stored once, at the end, unless a step needs to read what earlier ones did from the store."""

    def __init__(self, draft: Draft, cancelled: Event) -> None:
        self._draft, self._cancelled = draft, cancelled
        self._outcomes: list[Outcome] = []
        self._unstored = self._unmerged = False
        self._reruns = Reruns(draft)

    def run(self, plans: Sequence[tuple[Job, Sequence[ReadyStep]]]) -> tuple[list[Job], Outcome]:
        store, jobs = self._draft.workspace.store, []
        head = store.head
        try:
            for job, steps in plans:
                jobs.append(job)
                job.started = now()
                if not all(self._step(job, ready) for ready in steps):
                    break
            self._reruns.settle()
            self._reruns.note()
            self._commit()
        except BaseException:
            for job, _ in plans:
                job.aborted = True
            raise
        finally:
            for job, _ in plans:
                job.ended = now()
        self._report([job for job in jobs if store.head != head or job.resumes or _is_broken_off(job)], plans)
        outcome = self._draft.outcome = _total(self._outcomes, store.head)
        return jobs, outcome

    def _step(self, job: Job, ready: ReadyStep) -> bool:
        """Whether the run goes on."""
        step = ready.step
        selects = not (step.kind.matches or step.kind.merges or step.ingestion)
        reads_entities = selects and step.source_database is Database.FINAL
        if self._unstored and ready.reads_the_hub:
            self._commit()
        elif reads_entities and self._unmerged:
            self._unmerged = False
            if not self._reruns.is_repeat(f"{job.flow}/{step.id}"):
                self._commit()
        job.steps.append(run := StepRun(ready.number, step))
        own = f"{job.flow}/{step.id}" if step.skips_processed else None
        skipping = self._processed(own or f"{job.resumes}/{step.id}")
        cancelled = self._cancelled.is_set()
        try:
            if not cancelled:
                ready.run(run, skipping)
        except CancelledError:
            cancelled = True
        except (InputError, LimitError, ConfigError) as fault:
            run.errors.append(str(fault))
        run.end(cancelled)
        self._reruns.selected(ready.processed)
        self._unstored, self._unmerged = True, self._unmerged or step.kind.merges
        # A built-in step gives the same result twice, so only users' code must not be run again on resuming.
        if (own or (step.has_hooks and not run.status.is_complete)) and (ready.processed or skipping):
            uris = pl.concat([pl.Series(skipping, dtype=pl.String), *ready.processed]).unique().sort()
            self._draft.put_row(
                PROCESSED, own or f"{job.id}/{step.id}", orjson.dumps(uris.to_list()).decode()
            )
        if skipping and not own:
            self._draft.put_row(PROCESSED, f"{job.resumes}/{step.id}", None)
        return run.status not in (StepStatus.CANCELED, StepStatus.STOPPED)

    def _processed(self, key: str) -> list[str]:
        return list(orjson.loads(self._draft.workspace.store.content(PROCESSED, key) or "[]"))

    def _commit(self) -> None:
        self._reruns.settle()
        self._outcomes.append(self._draft.commit())
        self._unstored = self._unmerged = False

    def _report(self, jobs: Sequence[Job], plans: Sequence[tuple[Job, Sequence[ReadyStep]]]) -> None:
        """A run that changed nothing writes nothing, not even its report."""
        silent = {
            job.id for job, steps in plans if any(r.step.options.get("disableJobOutput") for r in steps)
        }
        if reported := [job for job in jobs if job.id not in silent]:
            for job in reported:
                report = orjson.dumps(job.report(), default=str).decode()
                self._draft.put_row(
                    JOBS, job.id, report, flow=job.flow, status=job.status.value, started=job.started
                )
            self._draft.commit()


def _is_broken_off(job: Job) -> bool:
    return job.status in (JobStatus.CANCELED, JobStatus.STOPPED, JobStatus.FAILED)


def _total(outcomes: Sequence[Outcome], commit: int) -> Outcome:
    return Outcome(
        commit,
        pl.concat([outcome.events for outcome in outcomes]),
        sum(outcome.reviews_opened for outcome in outcomes),
        sum(outcome.reviews_closed for outcome in outcomes),
        sum(outcome.comparisons for outcome in outcomes),
        list(dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings)),
        [failure for outcome in outcomes for failure in outcome.failures],
    )

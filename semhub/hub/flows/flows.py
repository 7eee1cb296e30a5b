"""Runs flows, and answers for their jobs."""

from collections.abc import Iterable, Mapping, Sequence
from threading import Event
from uuid import uuid4

import orjson

from semhub.hub.flows.batches import Context
from semhub.hub.flows.jobs import Job, JobReport, JobStatus, Run
from semhub.hub.flows.provenance import Generation, generation_of
from semhub.hub.flows.running import LiveJobs, Runner
from semhub.hub.scale_out import on_cluster
from semhub.hub.session import Session
from semhub.model.access import Role
from semhub.model.documents import Database
from semhub.model.errors import Faults, InputError, NotFoundError, suggest
from semhub.model.flows import Flow, Options, Step
from semhub.project.resources import inside
from semhub.project.steps import with_options
from semhub.store.shelves import JOBS

Picked = Sequence[int | str] | None
"""Steps by number or name. None is all of them."""

# Entities are made with the stored configuration, so a run cannot bring its own.
_OF_MASTERING = (
    "matchOptions",
    "matchRulesets",
    "thresholds",
    "mergeOptions",
    "mergeRules",
    "mergeStrategies",
)


class Flows(Session):
    def run(
        self,
        *flows: str,
        steps: Iterable[int | str] | None = None,
        options: Options | None = None,
        force: bool = False,
        job_id: str | None = None,
        cancelled: Event | None = None,
        scheduler: str | None = None,
    ) -> Run:
        """Runs the flows in order, or the only one. `steps` picks some, by number or name.

        `options` outrank the steps' own, and `options["stepOptions"]["2"]` outrank those for step 2.
        Setting `cancelled` ends the run after the current batch, and stores what is done.
        `scheduler` is the address of a Dask scheduler to spread matching and merging over.
        """
        self.principal.require(Role.DEVELOPER)
        project, picked = self.workspace.latest, None if steps is None else list(steps)
        chosen = [project.flow(name) for name in flows] or [project.flow()]
        jobs = self._jobs([(flow, picked) for flow in chosen], options or {}, job_id)
        with on_cluster(scheduler):
            return self._run(jobs, force, cancelled or Event())

    def resume(
        self,
        job_id: str | None = None,
        *,
        force: bool = False,
        cancelled: Event | None = None,
        scheduler: str | None = None,
    ) -> Run:
        """Runs the steps that a job, or the latest job, did not complete, and the flows that it cut off."""
        self.principal.require(Role.DEVELOPER)
        report = self.job(job_id) if job_id else next(iter(self.jobs(1)), None)
        if not report or not report["remainingSteps"]:
            raise InputError("there is nothing to resume", "Run the flow: it skips what is unchanged.")
        flow = self.workspace.latest.flow
        broken_off = report["jobStatus"] in (JobStatus.CANCELED, JobStatus.STOPPED)
        following = [(flow(name), None) for name in report["followingFlows"] if broken_off]
        jobs = self._jobs(
            [(flow(report["flow"]), report["remainingSteps"]), *following], report["options"], None
        )
        jobs[0].resumes = report["jobId"]
        with on_cluster(scheduler):
            return self._run(jobs, force, cancelled or Event())

    def cancel(self, job_id: str) -> bool:
        """Whether the job was still running."""
        self.principal.require(Role.DEVELOPER)
        running = self.job(job_id)["timeEnded"] is None
        if running:
            self.workspace.service(LiveJobs.start).jobs[job_id][1].set()
        return running

    def job(self, job_id: str) -> JobReport:
        """Its report, with Data Hub's keys."""
        if live := self.workspace.service(LiveJobs.start).jobs.get(job_id):
            return self._readable(live[0].report())
        if (stored := self.workspace.store.content(JOBS, job_id)) is None:
            raise NotFoundError(f"there is no job {job_id!r}", "semhub jobs lists them.")
        return self._readable(orjson.loads(stored))

    def jobs(self, limit: int = 50) -> list[JobReport]:
        """The latest reports, newest first."""
        stored = self.workspace.store.rows(JOBS).sort("started").tail(limit)["content"]
        live = [job.report() for job, _ in list(self.workspace.service(LiveJobs.start).jobs.values())]
        reports = {report["jobId"]: report for report in (*map(orjson.loads, stored), *live)}
        newest = sorted(reports.values(), key=lambda report: report["timeStarted"], reverse=True)
        return [self._readable(report) for report in newest[:limit]]

    def provenance(self, uri: str, database: Database = Database.FINAL) -> Generation | None:
        """None if the step that wrote the document has provenance off."""
        self.require_clearance("provenance")
        return generation_of(self.workspace.store, database, uri, self.workspace.activation.types)

    def _jobs(
        self, flows: Sequence[tuple[Flow, Picked]], options: Options, first_id: str | None
    ) -> list[Job]:
        """The ids of one run's jobs all start with the first."""
        first, names = first_id or str(uuid4()), [flow.name for flow, _ in flows]
        return [
            Job(
                f"{first}-{n}" if n > 1 else first,
                flow.name,
                self.principal.name,
                _numbers(flow, picked),
                options,
                following=tuple(names[n:]),
            )
            for n, (flow, picked) in enumerate(flows, 1)
        ]

    def _run(self, jobs: Sequence[Job], force: bool, cancelled: Event) -> Run:
        from semhub.hub.flows.steps import ReadyStep

        flows = " ".join(job.flow for job in jobs)
        with self.drafting("run", Role.DEVELOPER, reason=flows, job=jobs[0].id) as draft:
            faults, plans = Faults(), []
            for job in jobs:
                context, ready = Context(draft, cancelled, force), []
                for number in job.planned:
                    step = self._configured(draft.project.flow(job.flow).steps[number], number, job.options)
                    with faults.gathering(), step.placing_faults():
                        ready.append(ReadyStep(context, step, job.flow, number))
                plans.append((job, ready))
            faults.raise_any()
            for job in jobs:
                self.workspace.service(LiveJobs.start).add(job, cancelled)
            started, outcome = Runner(draft, cancelled).run(plans)
        return Run(tuple(started), outcome)

    def _configured(self, step: Step, number: int, options: Options) -> Step:
        by_step = options.get("stepOptions") or {}
        own = by_step.get(str(number)) or {} if isinstance(by_step, Mapping) else None
        if not isinstance(own, Mapping):
            raise InputError("stepOptions is malformed", 'Write it as {"2": {"batchSize": 10}}.')
        common = {key: value for key, value in options.items() if key != "stepOptions"}
        for key in (*_OF_MASTERING, "name", "stepDefinitionType"):
            if key in common or key in own:
                raise InputError(f"a run cannot set {key}", "Edit the step's file; preview shows the effect.")
        if {*common, *own} - {"batchSize", "stopOnError"}:
            self.require_clearance("what other step options would read")
        configured = with_options(step, common, own)
        if configured.ingestion and step.ingestion and configured.ingestion.path != step.ingestion.path:
            self._require_project_file(configured.ingestion.path)
        return configured

    def _require_project_file(self, path: str) -> None:
        place = inside(self.workspace.folder, path)
        is_project_file = place and not place.is_relative_to(self.workspace.data)
        if not (is_project_file or self.principal.has(Role.ADMIN)):
            fix = "Copy the input there, or ask an admin."
            raise InputError(f"{path} is outside the project's files", fix)

    def _readable(self, report: JobReport) -> JobReport:
        """Errors and options may quote personal values."""
        if not self.is_restricted:
            return report
        steps = {number: step | {"stepOutput": None} for number, step in report["stepResponses"].items()}
        return report | {"stepResponses": steps, "options": {}}


def _numbers(flow: Flow, picked: Picked) -> tuple[int, ...]:
    if picked is None:
        return tuple(flow.steps)
    known = {name: number for number, step in flow.steps.items() for name in (str(number), step.title)}
    for each in map(str, picked):
        if each not in known:
            raise InputError(f"the flow {flow.name} has no step {each}", suggest(each, known), flow.file)
    return tuple(sorted({known[str(each)] for each in picked}))

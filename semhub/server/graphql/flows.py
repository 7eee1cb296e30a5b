"""Flows, and the jobs that run them."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated

import strawberry

from semhub.hub.browsing.selections import check_page_size
from semhub.hub.flows.jobs import JobReport, JobStatus, Run
from semhub.model.access import Role
from semhub.model.errors import NotFoundError
from semhub.model.flows import StepKind
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import Id, Json, about, copied, json_object, meaning
from semhub.server.graphql.feed import Outcome, outcome_of

strawberry.enum(JobStatus, description="How a job ended, or that it has not.")
strawberry.enum(StepKind, description="What a step does. Mastering is matching and merging in one.")


@strawberry.type
class FlowStep:
    """One step of a flow."""

    number: int
    id: Id = about("Its name as an artifact.")
    name: str
    kind: StepKind
    entity_type: str | None


@strawberry.type
class Flow:
    """Steps that run in order."""

    name: str
    description: str
    steps: list[FlowStep]


@strawberry.type
class JobStep:
    """What one step of a job did."""

    number: int
    name: str
    success: bool
    read: int
    accepted: int
    rejected: int
    errors: list[str] = about("The first few. They may quote values, so they need the pii right.")


@strawberry.type
class Job:
    """One run of a flow."""

    id: Id
    flow: str
    user: str
    status: JobStatus
    started: datetime
    ended: datetime | None
    steps: list[JobStep]
    remaining_steps: list[int] = about("What `resumeJob` would run.")
    report: Json = about("All of it, with Data Hub's keys.")


@strawberry.type
class RunResult:
    """A job that has just run."""

    job: Job
    outcome: Outcome | None = about("Null if the job had already run.")


def _job(report: JobReport) -> Job:
    steps = [
        JobStep(
            number=int(number),
            name=step["stepName"],
            success=step["success"],
            read=step["totalEvents"],
            accepted=step["successfulEvents"],
            rejected=step["failedEvents"],
            errors=step["stepOutput"] or [],
        )
        for number, step in report["stepResponses"].items()
    ]
    return Job(
        id=report["jobId"],
        flow=report["flow"],
        user=report["user"],
        status=JobStatus(report["jobStatus"]),
        started=datetime.fromisoformat(report["timeStarted"]),
        ended=datetime.fromisoformat(ended) if (ended := report["timeEnded"]) else None,
        steps=steps,
        remaining_steps=report["remainingSteps"],
        report=report,
    )


def _result(info: Info, run: Run) -> RunResult:
    return RunResult(job=_job(info.context.hub.job(run.jobs[0].id)), outcome=outcome_of(run.outcome))


@strawberry.type
class FlowQueries:
    @strawberry.field
    def flows(self, info: Info) -> list[Flow]:
        """The project's flows."""
        return [
            copied(Flow, flow, steps=[copied(FlowStep, step, number=n) for n, step in flow.steps.items()])
            for flow in info.context.hub.workspace.project.flows.values()
        ]

    @strawberry.field
    def jobs(self, info: Info, first: int = 20) -> list[Job]:
        """The latest jobs, newest first, running ones included."""
        check_page_size(first)
        return list(map(_job, info.context.hub.jobs(first)))

    @strawberry.field
    def job(self, info: Info, id: Id) -> Job | None:
        """One job, running or not."""
        return _job(info.context.hub.job(id))


@strawberry.type
class FlowMutations:
    @strawberry.mutation
    def run_flow(
        self,
        info: Info,
        name: Annotated[str | None, meaning("By default, the only flow.")] = None,
        steps: Annotated[list[Id] | None, meaning("Only these, by number or name.")] = None,
        options: Annotated[Json | None, meaning("Settings that outrank the steps' own.")] = None,
        force: Annotated[bool, meaning("Lets a snapshot delete more than a tenth of a source.")] = False,
        job_id: Annotated[
            Id | None, meaning("Your own id, to watch or cancel it by. If it is known, nothing is run.")
        ] = None,
    ) -> RunResult:
        """Runs a flow, and answers when it has ended. What is unchanged is skipped. Needs a developer."""
        hub = info.context.hub
        hub.principal.require(Role.DEVELOPER)
        if job_id:
            with suppress(NotFoundError):
                return RunResult(job=_job(hub.job(job_id)), outcome=None)
        flows, given = [name] if name else [], json_object(options or {}, "options")
        return _result(info, hub.run(*flows, steps=steps, options=given, force=force, job_id=job_id))

    @strawberry.mutation
    def resume_job(self, info: Info, id: Id) -> RunResult:
        """Runs the steps that a job did not complete. Needs a developer."""
        return _result(info, info.context.hub.resume(id))

    @strawberry.mutation
    def cancel_job(self, info: Info, id: Id) -> bool:
        """Ends a job after its current batch, and says whether it was running. Needs a developer."""
        return info.context.hub.cancel(id)

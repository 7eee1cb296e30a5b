"""The report of a flow's run, in Data Hub's terms."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import TypedDict

from semhub.hub.intake import Counts
from semhub.hub.outcome import Outcome
from semhub.model.flows import Options, Step

MAX_ERRORS = 10


class JobStatus(StrEnum):
    """Spelt as Data Hub spells them, as are those of steps."""

    RUNNING = "running"
    FINISHED = "finished"
    FINISHED_WITH_ERRORS = "finished_with_errors"
    FAILED = "failed"
    STOPPED = "stop-on-error"
    CANCELED = "canceled"


class StepStatus(StrEnum):
    RUNNING = "running step"
    COMPLETED = "completed step"
    COMPLETED_WITH_ERRORS = "completed with errors step"
    FAILED = "failed step"
    STOPPED = "stop on error in step"
    CANCELED = "canceled step"

    @property
    def is_complete(self) -> bool:
        return self in (StepStatus.COMPLETED, StepStatus.COMPLETED_WITH_ERRORS)


class StepReport(TypedDict):
    flowName: str
    stepName: str
    stepDefinitionName: str
    stepDefinitionType: str
    targetEntityType: str | None
    targetDatabase: str
    status: str
    success: bool
    totalEvents: int
    successfulEvents: int
    failedEvents: int
    successfulBatches: int
    failedBatches: int
    stepOutput: list[str] | None
    stepStartTime: str
    stepEndTime: str | None


class JobReport(TypedDict):
    """A job as it is stored and as clients read it: JSON, with Data Hub's keys."""

    jobId: str
    flow: str
    user: str
    jobStatus: str
    lastAttemptedStep: str
    lastCompletedStep: str
    timeStarted: str
    timeEnded: str | None
    stepResponses: dict[str, StepReport]
    remainingSteps: list[int]
    followingFlows: list[str]
    options: Options


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(slots=True)
class StepRun:
    """Its events count source records, and not the instances written."""

    number: int
    step: Step
    counts: Counts = field(default_factory=Counts)
    status: StepStatus = StepStatus.RUNNING
    errors: list[str] = field(default_factory=list)
    """Faults of the step itself or of whole files, as opposed to rejects."""
    successful_batches: int = 0
    failed_batches: int = 0
    started: datetime = field(default_factory=now)
    ended: datetime | None = None

    @property
    def must_stop(self) -> bool:
        return self.step.stop_on_error and bool(self.errors or self.counts.rejected)

    def end(self, cancelled: bool) -> None:
        self.ended = now()
        if cancelled or self.must_stop:
            self.status = StepStatus.CANCELED if cancelled else StepStatus.STOPPED
        elif self.errors or self.counts.rejected:
            self.status = StepStatus.COMPLETED_WITH_ERRORS if self.counts.accepted else StepStatus.FAILED
        else:
            self.status = StepStatus.COMPLETED

    def report(self, flow: str) -> StepReport:
        step, counts = self.step, self.counts
        return {
            "flowName": flow,
            "stepName": step.title,
            "stepDefinitionName": step.definition,
            "stepDefinitionType": step.kind.value,
            "targetEntityType": step.entity_type,
            "targetDatabase": f"data-hub-{step.target_database.upper()}",
            "status": f"{self.status} {self.number}",
            "success": self.status is StepStatus.COMPLETED,
            "totalEvents": counts.read,
            "successfulEvents": counts.accepted,
            "failedEvents": counts.rejected,
            "successfulBatches": self.successful_batches,
            "failedBatches": self.failed_batches,
            "stepOutput": [*self.errors, *counts.reasons(MAX_ERRORS)][:MAX_ERRORS] or None,
            "stepStartTime": self.started.isoformat(),
            "stepEndTime": self.ended.isoformat() if self.ended else None,
        }


@dataclass(slots=True)
class Job:
    id: str
    flow: str
    user: str
    planned: tuple[int, ...]
    """The numbers of the steps that it is to run."""
    options: Options = field(default_factory=dict)
    resumes: str | None = None
    following: tuple[str, ...] = ()
    """The flows that its run is to go on with."""
    steps: list[StepRun] = field(default_factory=list)
    aborted: bool = False
    """Whether a fault ended the run before its work was stored."""
    started: datetime = field(default_factory=now)
    ended: datetime | None = None

    @property
    def status(self) -> JobStatus:
        statuses = {run.status for run in self.steps}
        if self.ended is None:
            return JobStatus.RUNNING
        if self.aborted or statuses == {StepStatus.FAILED}:
            return JobStatus.FAILED
        if StepStatus.STOPPED in statuses:
            return JobStatus.STOPPED
        if StepStatus.CANCELED in statuses or len(self.steps) < len(self.planned):
            return JobStatus.CANCELED
        return JobStatus.FINISHED if statuses <= {StepStatus.COMPLETED} else JobStatus.FINISHED_WITH_ERRORS

    def report(self) -> JobReport:
        complete = [run.number for run in self.steps if run.status.is_complete and not self.aborted]
        return {
            "jobId": self.id,
            "flow": self.flow,
            "user": self.user,
            "jobStatus": self.status.value,
            "lastAttemptedStep": str(self.steps[-1].number if self.steps else 0),
            "lastCompletedStep": str(complete[-1] if complete else 0),
            "timeStarted": self.started.isoformat(),
            "timeEnded": self.ended.isoformat() if self.ended else None,
            "stepResponses": {str(run.number): run.report(self.flow) for run in list(self.steps)},
            "remainingSteps": [number for number in self.planned if number not in complete],
            "followingFlows": list(self.following),
            "options": self.options,
        }


@dataclass(frozen=True, slots=True)
class Run:
    jobs: tuple[Job, ...]
    """One for each flow that was started."""
    outcome: Outcome

    @property
    def succeeded(self) -> bool:
        """Whether every step ran to its end. Some of their records may have been rejected."""
        runs = [run for job in self.jobs for run in job.steps]
        whole = all(len(job.steps) == len(job.planned) for job in self.jobs)
        sound = all(run.status.is_complete and not run.errors for run in runs)
        return whole and sound and not self.outcome.failures

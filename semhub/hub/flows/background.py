"""Runs a flow in a thread of its own, for a caller that watches it from later requests."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from uuid import uuid4

from semhub.hub.flows import Flows
from semhub.hub.flows.jobs import JobReport
from semhub.hub.flows.running import REMEMBERED_JOBS
from semhub.hub.outcome import Outcome
from semhub.hub.workspace import Workspace
from semhub.model.access import Role
from semhub.model.errors import ConfigError, LimitError, NotFoundError, SemhubError

MAX_WAITING_RUNS = 8

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Watched:
    """How far a run has come."""

    flow: str
    is_running: bool = True
    stage: str = "Waiting for other writes"
    done: int = 0
    total: int | None = None
    outcome: Outcome | None = None
    fault: SemhubError | None = None
    """What stopped it, if not one of its steps."""
    report: JobReport | None = None
    """The job's, once it has begun."""
    cancelled: threading.Event = field(default_factory=threading.Event)

    def advance(self, stage: str, done: int, total: int | None) -> None:
        self.stage, self.done, self.total = stage, done, total


def _watched(workspace: Workspace) -> OrderedDict[str, Watched]:
    runs = OrderedDict[str, Watched]()

    def forget_ended() -> None:
        for job_id in [job_id for job_id, run in list(runs.items()) if not run.is_running]:
            runs.pop(job_id, None)

    workspace.forgetting.append(forget_ended)
    return runs


class BackgroundRuns(Flows):
    def start_run(self, flow: str, steps: Sequence[int] | None = None) -> str:
        """Returns the job's id at once."""
        self.principal.require(Role.DEVELOPER)
        runs, job_id = self.workspace.service(_watched), str(uuid4())
        if sum(run.is_running for run in list(runs.values())) >= MAX_WAITING_RUNS:
            raise LimitError(f"{MAX_WAITING_RUNS} runs are waiting already", "Let them finish.")
        watched = runs[job_id] = Watched(self.workspace.latest.flow(flow).name)
        if len(runs) > REMEMBERED_JOBS:
            runs.popitem(last=False)
        thread = threading.Thread(
            target=self._run_watched, args=(job_id, steps, watched), name=f"job {job_id}"
        )
        thread.start()
        return job_id

    def watch(self, job_id: str) -> Watched:
        """The state of any job, however it was started."""
        if (live := self.workspace.service(_watched).get(job_id)) is None:
            report = self.job(job_id)
            return Watched(report["flow"], report["timeEnded"] is None, "Running", report=report)
        seen = replace(live)
        with suppress(NotFoundError):
            seen.report = self.job(job_id)
        seen.outcome = seen.outcome and self.told(replace(seen.outcome))
        if seen.fault and self.is_restricted and not isinstance(seen.fault, ConfigError):
            seen.fault = SemhubError("the run failed", "Its error is for readers with the pii right.")
        return seen

    def cancel_run(self, job_id: str) -> None:
        """Unlike `cancel`, it also reaches a run that has not begun."""
        self.principal.require(Role.DEVELOPER)
        if watched := self.workspace.service(_watched).get(job_id):
            watched.cancelled.set()
        else:
            self.cancel(job_id)

    def _run_watched(self, job_id: str, steps: Sequence[int] | None, watched: Watched) -> None:
        runner = self.acting_as(self.principal, watched.advance)
        try:
            run = runner.run(watched.flow, steps=steps, job_id=job_id, cancelled=watched.cancelled)
            watched.outcome = run.outcome
        except SemhubError as fault:
            watched.fault = fault
        except Exception:
            _log.exception("Job %s failed", job_id)
            watched.fault = SemhubError("the run failed unexpectedly", "The server's log has the cause.")
        finally:
            watched.is_running = False

"""A scheduler and worker processes on 127.0.0.1, for the scale-out benchmark and its tests."""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from distributed import Client, LocalCluster, SchedulerPlugin

_LOOPBACK = "127.0.0.1"


@dataclass
class Cluster:
    address: str
    workers: list[subprocess.Popen]
    tasks: "Tasks"

    def kill_a_worker_after(self, tasks: int) -> None:
        self.tasks.kill_at, self.tasks.victim = self.tasks.done.total() + tasks, self.workers[0]


class Tasks(SchedulerPlugin):
    """Counts the tasks that workers finish, by their function."""

    def __init__(self) -> None:
        self.done, self.kill_at, self.victim = Counter[str](), -1, None

    def transition(self, key: str, start: str, finish: str, *_: object, **__: object) -> None:
        if (start, finish) == ("processing", "memory"):
            self.done[key.rpartition("-")[0]] += 1
            if self.done.total() == self.kill_at:
                self.victim.kill()


@contextmanager
def cluster(workers: int = 2) -> Iterator[Cluster]:
    with ExitStack() as stack:
        local = stack.enter_context(
            LocalCluster(n_workers=0, host=_LOOPBACK, dashboard_address=f"{_LOOPBACK}:0", silence_logs=50)
        )
        local.scheduler.add_plugin(tasks := Tasks())
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        command = [
            *(sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address),
            *("--host", _LOOPBACK, "--no-dashboard", "--dashboard-address", f"{_LOOPBACK}:0"),
            *("--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--local-directory", scratch),
        ]
        processes = []
        for _ in range(workers):
            processes.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        with Client(local, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield Cluster(local.scheduler_address, processes, tasks)

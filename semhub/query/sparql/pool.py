"""Worker processes, kept warm between queries and killed when one passes a limit."""

import subprocess
import sys
import threading
from multiprocessing import Pipe

from semhub.model.errors import LimitError
from semhub.query.limits import CHECK_SECONDS, Allowance, Limits, growth_of
from semhub.query.sparql.jobs import Ending, Job

MAX_WORKERS = 8
"""More queries than this wait their turn."""

_MAX_IDLE_WORKERS = 4


class _Worker:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", "-m", "semhub.query.sparql.worker", str(theirs.fileno())]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])

    def run(self, job: Job, limits: Limits, cancelled: threading.Event | None) -> tuple[Ending, bytes]:
        allowance = Allowance(limits, growth_of(self._process.pid), cancelled)
        try:
            self._connection.send(job)
            while not self._connection.poll(CHECK_SECONDS):
                if overrun := allowance.overrun():
                    raise overrun
            return Ending(self._connection.recv_bytes().decode()), self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            raise LimitError(
                "the query is too deep or too large to be run", "Write it more simply."
            ) from None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(MAX_WORKERS)
        self._idle: list[_Worker] = []

    def run(self, job: Job, limits: Limits, cancelled: threading.Event | None) -> tuple[Ending, bytes]:
        if not self._turns.acquire(timeout=limits.seconds):
            raise LimitError(f"{MAX_WORKERS} other SPARQL queries are still running", "Try again later.")
        worker, reusable = None, False
        try:
            worker = self._take()
            reply = worker.run(job, limits, cancelled)
            reusable = reply[0] is not Ending.TOO_LARGE  # It would keep that memory.
            return reply
        finally:
            self._turns.release()
            if worker and not (reusable and self._keep(worker)):
                worker.kill()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()

    def _take(self) -> _Worker:
        """The one used last, which is the likeliest to have the checkpoint open."""
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).is_alive():
                    return worker
                worker.kill()
        return _Worker()

    def _keep(self, worker: _Worker) -> bool:
        with self._lock:
            if has_room := len(self._idle) < _MAX_IDLE_WORKERS:
                self._idle.append(worker)
        return has_room

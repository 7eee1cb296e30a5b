"""What one query may use, in any language."""

from __future__ import annotations

import mmap
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from threading import Event

from semhub.model.errors import ConfigError, LimitError
from semhub.query.errors import StoppedError

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 100
MEGABYTE = 2**20
CHECK_SECONDS = 0.02
"""How often a running query is held against its limits."""


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 30
    memory_mb: float = 2048
    result_mb: float = 512
    rows: float = 5_000_000

    @classmethod
    def from_environment(cls) -> Limits:
        """The defaults, but for those that a variable such as `SEMHUB_QUERY_SECONDS` sets."""
        chosen = {}
        for limit in fields(cls):
            if text := os.environ.get(variable := _variable(limit.name)):
                if not text.replace(".", "", 1).isdecimal() or not float(text):
                    raise ConfigError(f"{variable} is {text!r}", "Set it to a number above 0.")
                chosen[limit.name] = float(text)
        return cls(**chosen)

    def check_result(self, rows: int = 0, size_bytes: int = 0) -> None:
        if rows > self.rows:
            raise LimitError(f"the result has more than {self.rows:,.0f} rows", _fix("rows"))
        if size_bytes > self.result_mb * MEGABYTE:
            raise LimitError(f"the result is larger than {self.result_mb:,g} MB", _fix("result_mb"))


class Allowance:
    """The time and memory left to a query that starts now. `used_bytes` counts from then."""

    def __init__(self, limits: Limits, used_bytes: Callable[[], int], cancelled: Event | None) -> None:
        self._limits, self._used_bytes, self._cancelled = limits, used_bytes, cancelled
        self._started = time.monotonic()

    def overrun(self) -> LimitError | None:
        """Why the query must stop, if it must."""
        limits = self._limits
        if self._cancelled and self._cancelled.is_set():
            return StoppedError("the query was cancelled")
        if time.monotonic() - self._started > limits.seconds:
            return StoppedError(f"the query passed its time limit of {limits.seconds:g} s", _fix("seconds"))
        if self._used_bytes() > limits.memory_mb * MEGABYTE:
            return LimitError(
                f"the query needs more than {limits.memory_mb:,g} MB of memory", _fix("memory_mb")
            )
        return None


def growth_of(process_id: int) -> Callable[[], int]:
    """Tells how many bytes the process has gained since now."""
    before = _resident_bytes(process_id)
    return lambda: _resident_bytes(process_id) - before


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        problem = f"the query is longer than {MAX_CHARACTERS:,} characters"
        raise LimitError(problem, "Split it, or pass its values as parameters.")


def too_deep() -> LimitError:
    return LimitError(f"the query is nested more than {MAX_DEPTH} deep", "Write it flatter.")


def _variable(limit: str) -> str:
    return f"SEMHUB_QUERY_{limit.upper()}"


def _fix(limit: str) -> str:
    return f"Narrow it with a filter or a LIMIT, or start the hub with a higher {_variable(limit)}."


def _resident_bytes(process_id: int) -> int:
    """The memory that no file backs. 0 where the system has no /proc."""
    try:
        _, resident, shared, *_ = Path(f"/proc/{process_id}/statm").read_bytes().split()
    except OSError:
        return 0
    return (int(resident) - int(shared)) * mmap.PAGESIZE

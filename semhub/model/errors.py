"""Every error that a user can cause, with its file, place, problem and fix kept as data."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import ClassVar

FREE_SPACE = "Free some disk space, then repeat the command."


class SemhubError(Exception):
    """The root. `code` is stable, so that programs can rely on it."""

    code: ClassVar[str] = "ERROR"

    def __init__(self, problem: str, fix: str = "", file: Path | str | None = None, place: str = "") -> None:
        super().__init__(problem, fix, file, place)  # Survives pickling between workers.
        self.problem, self.fix, self.file, self.place = problem, fix, file, place

    def __str__(self) -> str:
        where = ", at ".join(str(part) for part in (self.file, self.place) if part)
        sentence = f"{self.problem.rstrip('.')}. {self.fix}".rstrip()
        return f"{where}: {sentence}" if where else sentence


class ConfigError(SemhubError):
    """A fault in a project's configuration."""

    code = "BAD_CONFIGURATION"


class InputError(SemhubError):
    """A fault in a data file or in a call's arguments."""

    code = "BAD_INPUT"


class QueryError(SemhubError):
    """A query that is malformed, or asks for what is not allowed."""

    code = "BAD_QUERY"


class HookError(SemhubError):
    """A user's function raised, or returned the wrong shape."""

    code = "HOOK_FAILED"


class NotFoundError(SemhubError):
    code = "NOT_FOUND"


class RetiredError(NotFoundError):
    """An entity id was issued once, but none of its records is left."""

    code = "RETIRED"


class OutdatedError(SemhubError):
    """A decision was made on a state that has changed since."""

    code = "OUTDATED"


class ForbiddenError(SemhubError):
    code = "FORBIDDEN"


class LimitError(SemhubError):
    """A stated limit of size, nesting, time or memory was passed."""

    code = "LIMIT_EXCEEDED"


class StoreError(SemhubError):
    """The store cannot be opened or written."""

    code = "STORE_UNAVAILABLE"


class FaultsError(ConfigError):
    """Several faults, found in one pass."""

    def __init__(self, faults: Sequence[SemhubError]) -> None:
        super().__init__(f"{len(faults)} faults")
        self.args = (faults,)
        self.faults = tuple(faults)

    def __str__(self) -> str:
        return "\n".join([f"{self.problem}:", *(f"- {fault}" for fault in self.faults)])


class Faults:
    """Gathers faults, so that one pass can report them all."""

    def __init__(self) -> None:
        self.found: list[SemhubError] = []

    def add(self, fault: SemhubError) -> None:
        self.found.extend(fault.faults if isinstance(fault, FaultsError) else [fault])

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except SemhubError as fault:
            self.add(fault)

    def raise_any(self) -> None:
        if self.found:
            raise self.found[0] if len(self.found) == 1 else FaultsError(self.found)


def is_disk_full(error: OSError) -> bool:
    """Libraries report a full disk without its error number, so it is known by its words."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))


def unwritable(error: OSError, file: Path | str, fix: str = "Check the path.") -> InputError:
    if is_disk_full(error):
        return InputError("it cannot be written: the disk is full", FREE_SPACE, file)
    return InputError(f"it cannot be written: {error.strerror or error}", fix, file)


def is_misspelt(name: str, known: Iterable[str]) -> bool:
    """Whether an unknown name is so like a known one that it is a slip, and no name of the user's own."""
    return bool(get_close_matches(name.lower(), [choice.lower() for choice in known], cutoff=0.8))


def suggest(name: str, known: Iterable[str]) -> str:
    """The fix for a misspelt name."""
    by_lower = {choice.lower(): choice for choice in known}
    if close := get_close_matches(name.lower(), by_lower):
        return f"Did you mean {' or '.join(by_lower[choice] for choice in close)}?"
    choices = sorted(by_lower.values())
    more = ", ..." if len(choices) > 12 else "."
    return f"Use one of: {', '.join(choices[:12])}{more}" if choices else "None is defined."

"""References to users' Python functions."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Protocol

from semhub.model.errors import HookError


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", name).lower()


@dataclass(frozen=True, slots=True)
class HookRef:
    """A function as the configuration names it, perhaps in its XQuery or JavaScript spelling."""

    at: str
    function: str
    namespace: str = ""

    @property
    def file(self) -> PurePosixPath:
        return PurePosixPath("modules", self.at.lstrip("/") or self.function).with_suffix(".py")

    @property
    def name(self) -> str:
        return snake_case(self.function)

    def __str__(self) -> str:
        return f"{self.name} in {self.file}"


def drained(returned: Iterable[Any], ref: HookRef) -> list[Any]:
    """All that a hook gave. A generator runs only now, so what it raises is the hook's error too."""
    try:
        return list(returned)
    except Exception as error:
        problem = f"{ref} raised {type(error).__name__}: {error}"
        raise HookError(problem, "Correct it.", str(ref.file)) from error


class Resources(Protocol):
    """What engines may reach of a project: its hooks, and files such as thesauri."""

    def hook(self, ref: HookRef, parameters: str) -> Callable[..., Any]:
        """The function, wrapped so that whatever it raises becomes a `HookError` that names it.

        A missing one is a `ConfigError` that gives the file to write and `def name(parameters)`.
        """

    def functions(self, folder: str) -> Mapping[str, Callable[..., Any]]:
        """The public functions of the modules in this folder of `modules/`, by name, wrapped as hooks are."""

    def read(self, uri: str) -> bytes | None:
        """The file at this URI below `src/main/ml-data/` or beside the options, if there is one."""

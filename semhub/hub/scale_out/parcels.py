"""A function, packed for workers, which have the same libraries but not the project's files."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any, NoReturn

import cloudpickle

from semhub.matching.index.files import library_versions
from semhub.model.errors import ConfigError
from semhub.project.resources import HOOK_MODULE, ProjectResources


class NeedsProject(BaseException):
    """Not an Exception, so that no engine takes it for a hook's failure."""


@dataclass(frozen=True)
class Parcel:
    pickled: bytes
    versions: dict[str, str]

    @classmethod
    def of(cls, work: Callable[[Any], Any]) -> Parcel:
        _Packer(buffer := io.BytesIO()).dump(work)
        return cls(buffer.getvalue(), library_versions())

    @cached_property
    def work(self) -> Callable[[Any], Any]:
        """Unpacked once on each worker. Other versions could hash or score otherwise, and so change clusters."""
        for library, version in library_versions().items():
            if version != self.versions[library]:
                problem = f"a worker has {library} {version}, and this machine {self.versions[library]}"
                raise ConfigError(problem, "Install the same versions everywhere.")
        work: Callable[[Any], Any] = pickle.loads(self.pickled)
        return work

    def __reduce__(self) -> tuple[object, ...]:
        return Parcel, (self.pickled, self.versions)


def apply(parcel: Parcel, chunk: bytes) -> list[Any]:
    """The one result, or none if the chunk needs a hook or a reference file."""
    try:
        return [parcel.work(pickle.loads(chunk))]
    except NeedsProject:
        return []


class _LeftBehind:
    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise NeedsProject

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("__") else NeedsProject


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        is_hook = isinstance(value, FunctionType) and (value.__module__ or "").startswith(HOOK_MODULE)
        if is_hook or isinstance(value, ProjectResources):
            return _LeftBehind, ()
        return super().reducer_override(value)

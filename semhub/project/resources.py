"""A project's hooks and reference files. Nothing outside its folder can be reached."""

from __future__ import annotations

import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from hashlib import blake2b
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

from semhub.model.errors import ConfigError, HookError
from semhub.model.hooks import HookRef
from semhub.project.files import Overlay

MODULES = "modules"
HOOK_MODULE = "semhub_hooks_"
"""How the name of each module of hooks begins."""
REFERENCE_DATA = "src/main/ml-data"
EXCLUSION_LISTS = "exclusionLists"
_BY_PATH = (".semhub/statistics", EXCLUSION_LISTS)
"""The folders whose files are named by their path in the project."""


class MissingHookError(ConfigError):
    pass


@dataclass(frozen=True, slots=True)
class ProjectResources:
    folder: Path
    beside: Path | None = None
    """The folder of the options file, where thesauri and dictionaries may also be."""
    unsaved: Overlay = field(default_factory=dict, hash=False)

    def hook(self, ref: HookRef, parameters: str) -> Callable[..., Any]:
        file = self.module_file(ref)
        function = getattr(_module(file), ref.name, None) if file.is_file() else None
        if not callable(function):
            problem = f"the hook {ref.name} is missing, and XQuery and JavaScript are not run"
            raise MissingHookError(
                problem, f"Write `def {ref.name}({parameters})` in this file.", str(ref.file)
            )
        if isinstance(function, FunctionType):
            try:
                inspect.signature(function).bind(*filter(None, parameters.split(",")))
            except TypeError as error:
                problem = f"the hook {ref.name} cannot take its arguments: {error}"
                raise ConfigError(problem, f"Write `def {ref.name}({parameters})`.", str(ref.file)) from None
        return _guarded(function, ref, file)

    def functions(self, folder: str) -> dict[str, Callable[..., Any]]:
        """The public functions that the modules in one folder below `modules/` define, by name."""
        found = {}
        for file in sorted((self.folder / MODULES / folder.strip("/")).glob("*.py")):
            ref = HookRef(f"{folder}/{file.name}", "")
            module = _module(self.module_file(ref))
            for name, value in vars(module).items():
                own = isinstance(value, FunctionType) and value.__module__ == module.__name__
                if own and not name.startswith("_"):
                    found[name] = _guarded(value, HookRef(ref.at, name), self.module_file(ref))
        return found

    def module_file(self, ref: HookRef) -> Path:
        """Where a hook's module is, or would be."""
        file = inside(self.folder / MODULES, ref.file.relative_to(MODULES))
        if file is None:
            raise ConfigError(f"the hook path {ref.at!r} leaves {MODULES}/", "Keep hooks in that folder.")
        return file

    def read(self, uri: str) -> bytes | None:
        unsaved = {(self.folder / path).resolve(): text for path, text in self.unsaved.items()}
        for file in self.candidates(uri):
            if (text := unsaved.get(file)) is not None:
                return text.encode() if isinstance(text, str) else text
            if file not in unsaved and file.is_file():
                return file.read_bytes()
        return None

    def candidates(self, uri: str) -> list[Path]:
        """The places that `read` tries, in order."""
        path = PurePath(uri.lstrip("/"))
        places = [(self.folder / REFERENCE_DATA, path)]
        places += [(self.folder / own, path.relative_to(own)) for own in _BY_PATH if path.is_relative_to(own)]
        if self.beside:
            places += [(self.beside, path), (self.beside, PurePath(path.name))]
        return [file for root, below in places if (file := inside(root, below))]


def inside(root: Path, below: PurePath | str) -> Path | None:
    """The path below `root`, or None if `..` or a link leads out of it."""
    if "\0" in str(below):
        return None
    path = (root / below).resolve()
    return path if path.is_relative_to(root.resolve()) else None


def _module(file: Path) -> ModuleType:
    return _executed(file, file.read_bytes())


@lru_cache(maxsize=256)
def _executed(file: Path, code: bytes) -> ModuleType:
    # Keyed by the code itself: Python's own cache misses an edit of equal length within one second.
    module = ModuleType(f"{HOOK_MODULE}{blake2b(bytes(file), digest_size=8).hexdigest()}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    try:
        exec(compile(code, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        problem = f"this module does not load: {type(error).__name__}: {error}"
        raise ConfigError(problem, "Correct it.", file, _line(error, file)) from error
    return module


def _guarded(function: Callable[..., Any], ref: HookRef, file: Path) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except (Exception, SystemExit) as error:
            problem = f"the hook {ref.name} raised {type(error).__name__}: {error}"
            raise HookError(problem, "", str(ref.file), _line(error, file)) from error

    return call


def _line(error: BaseException, file: Path) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    return f"line {frames[-1].lineno}" if frames else ""

"""Digests of configuration that change only when its meaning may have."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from hashlib import blake2b
from typing import Any

from semhub.model.errors import ConfigError
from semhub.model.hooks import HookRef
from semhub.model.learned import LearnedModel
from semhub.model.match_options import MatchOptions
from semhub.project.files import Watch
from semhub.project.resources import ProjectResources


@dataclass(frozen=True, slots=True)
class Fingerprinter:
    resources: ProjectResources
    watch: Watch

    def of(self, *values: Any) -> str:
        """Covers the code of the hooks that the values name, and the files that they read."""
        return blake2b("\0".join(self._words(values)).encode(errors="replace"), digest_size=16).hexdigest()

    def _words(self, value: Any) -> Iterator[str]:
        yield "("
        if is_dataclass(value):
            yield type(value).__name__
            for part in fields(value):
                if part.compare and part.repr and part.name != "description":
                    yield from self._words(getattr(value, part.name))
            yield from self._used_by(value)
        elif isinstance(value, Mapping | tuple | list):
            for member in value.items() if isinstance(value, Mapping) else value:
                yield from self._words(member)
        elif isinstance(value, frozenset | set):
            yield from sorted(map(str, value))
        else:
            yield repr(value)
        yield ")"

    def _used_by(self, value: object) -> Iterator[str]:
        if isinstance(value, HookRef):
            yield self._code(value)
        for uri in _files_of(value):
            for file in self.resources.candidates(uri):
                self.watch.add(file)
            yield blake2b(self.resources.read(uri) or b"").hexdigest()

    def _code(self, hook: HookRef) -> str:
        try:
            self.watch.add(file := self.resources.module_file(hook))
            return ast.unparse(ast.parse(file.read_bytes()))
        except (ConfigError, OSError, SyntaxError, ValueError):  # Reported when the hook is to run.
            return ""


def _files_of(value: object) -> list[str]:
    if isinstance(value, LearnedModel):
        return [value.statistics] if value.statistics else []
    return value.resource_uris() if isinstance(value, MatchOptions) else []

"""The nodes from which a mapping's expressions start, in many documents at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl

from semhub.model.errors import LimitError, SemhubError
from semhub.model.mapping import SOURCE_URI
from semhub.paths.functions import context_nodes
from semhub.paths.nesting import Rows
from semhub.paths.nodes import Node
from semhub.paths.path import Constant, Keys, Path, PlainPath, Variables
from semhub.paths.scanning import Objects

T = TypeVar("T")


class NotFlatError(Exception):
    """The mapping needs more of the documents than their flat objects."""


@dataclass(frozen=True)
class Focus(ABC):
    uris: pl.Series
    """Of the batch's documents."""
    rows: Rows
    """The document of each node. It never falls."""
    failed: set[int]
    """The documents that are left to the other route. All of a batch's foci add to one set."""

    def __len__(self) -> int:
        return len(self.rows)

    @abstractmethod
    def below(self, path: Path) -> tuple[Rows, Focus]:
        """What the path selects, and the node here from which it selects each."""

    @abstractmethod
    def each(self, evaluate: Callable[[Node, Variables], T]) -> list[T | None]:
        """The result for each node. An error gives None, and fails its document."""

    @abstractmethod
    def _read(self, path: Path) -> pl.Series | None: ...

    def text(self, path: Path) -> pl.Series | None:
        """What the path gives at each node, unless it has to be evaluated or somewhere gives several values."""
        if isinstance(path, Constant):
            return pl.repeat(str(path.value), len(self), eager=True)
        if path.text.strip() == f"${SOURCE_URI}":
            return self.uris.gather(self.rows)
        if operands := path.concatenated():
            parts = [pl.lit(text) for operand in operands if (text := self.text(operand)) is not None]
            is_read = len(parts) == len(operands)
            return pl.select(pl.concat_str(parts, ignore_nulls=True)).to_series() if is_read else None
        return self._read(path)

    def fail(self, nodes: pl.Series | Rows) -> None:
        """Given a mask of nodes, or their places."""
        places = nodes.arg_true().to_numpy() if isinstance(nodes, pl.Series) else nodes
        self.failed.update(self.rows[places].tolist())


@dataclass(frozen=True)
class FlatFocus(Focus):
    """One node in each document, at or above its flat object. Nothing is parsed."""

    objects: Objects
    scope: Keys
    """The keys that lead to what `/` stands for."""
    context: Keys = ()

    def below(self, path: Path) -> tuple[Rows, Focus]:
        keys = path.keys(self.context)
        if keys is None or self.objects.shape.root[: len(self.scope + keys)] != self.scope + keys:
            raise NotFlatError
        return self.rows, replace(self, context=keys)

    def each(self, evaluate: Callable[[Node, Variables], T]) -> list[T | None]:
        raise NotFlatError

    def _read(self, path: Path) -> pl.Series | None:
        keys = path.keys(self.context)
        if not keys or (self.scope + keys)[:-1] != self.objects.shape.root:
            return None
        column = self.objects.columns(keys[-1:]).to_series()
        return column if column.dtype == pl.String else None


@dataclass(frozen=True)
class ParsedFocus(Focus):
    nodes: Sequence[Node]
    variables: Sequence[Variables]
    """Of each document."""

    def below(self, path: Path) -> tuple[Rows, Focus]:
        found = self.each(lambda node, variables: context_nodes(path.select(node, variables), node))
        owners = np.repeat(np.arange(len(self)), [len(nodes or ()) for nodes in found])
        return owners, replace(
            self, rows=self.rows[owners], nodes=[n for nodes in found for n in nodes or ()]
        )

    def each(self, evaluate: Callable[[Node, Variables], T]) -> list[T | None]:
        found: list[T | None] = []
        for row, node in zip(self.rows.tolist(), self.nodes, strict=True):
            try:
                found.append(None if row in self.failed else evaluate(node, self.variables[row]))
            except LimitError:
                raise
            except SemhubError:
                found.append(None)
                self.failed.add(row)
        return found

    def _read(self, path: Path) -> pl.Series | None:
        texts = path.texts(self.nodes) if isinstance(path, PlainPath) else None
        return None if texts is None else pl.Series(texts, dtype=pl.String)

"""The nodes from which a mapping's expressions start, in many documents at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np
import polars as pl

from semhub.model.arrays import Integers
from semhub.model.errors import LimitError, SemhubError
from semhub.model.mapping import SOURCE_URI
from semhub.paths.functions import context_nodes
from semhub.paths.nesting import listed, scattered
from semhub.paths.nodes import Node
from semhub.paths.path import Constant, Keys, Path, PlainPath, Variables
from semhub.paths.scanning import Objects
from semhub.paths.selections import Selection

T = TypeVar("T")


class NotFlatError(Exception):
    """The mapping needs more of the documents than their flat objects."""


@dataclass(frozen=True)
class Focus(ABC):
    uris: pl.Series
    """Of the batch's documents."""
    rows: Integers
    """The document of each node. It never falls."""
    failed: set[int]
    """The documents that are left to the other route. All of a batch's foci add to one set."""

    def __len__(self) -> int:
        return len(self.rows)

    @abstractmethod
    def below(self, path: Path) -> tuple[Integers, Focus]:
        """What the path selects, and the node here from which it selects each."""

    @abstractmethod
    def each(self, evaluate: Callable[[Node, Variables], T]) -> list[T | None]:
        """The result for each node. An error gives None, and fails its document."""

    @abstractmethod
    def _read(self, path: Path) -> pl.Series | None: ...

    def texts(self, path: Path) -> pl.Series | None:
        """What the path gives at each node, as lists if anywhere it gives several. None if it must be evaluated."""
        if isinstance(path, Constant):
            return pl.repeat(str(path.value), len(self), eager=True)
        if path.text.strip() == f"${SOURCE_URI}":
            return self.uris.gather(self.rows)
        if operands := path.concatenated():
            parts = [pl.lit(text) for operand in operands if (text := self.text(operand)) is not None]
            is_read = len(parts) == len(operands)
            return pl.select(pl.concat_str(parts, ignore_nulls=True)).to_series() if is_read else None
        return self._read(path)

    def text(self, path: Path) -> pl.Series | None:
        """As `texts`, if the path nowhere gives several values."""
        texts = self.texts(path)
        return texts if texts is not None and texts.dtype == pl.String else None

    def fail(self, nodes: pl.Series | Integers) -> None:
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

    def below(self, path: Path) -> tuple[Integers, Focus]:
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
    """Plain paths read the parsed values. Nodes are made only where an expression has to be evaluated."""

    variables: Sequence[Variables]
    """Of each document."""
    selection: Selection
    nodes: Callable[[], Sequence[Node]]
    is_root: bool = False

    @classmethod
    def of(
        cls, uris: pl.Series, roots: Sequence[Node], variables: Sequence[Variables], failed: set[int]
    ) -> Focus:
        return cls(uris, np.arange(len(roots)), failed, variables, Selection.of(roots), lambda: roots, True)

    def below(self, path: Path) -> tuple[Integers, Focus]:
        if plain := self._plainly(path):
            owners, selection = plain
            nodes = cache(lambda: [found for node in self.nodes() for found in path.select(node)])
        else:
            found = self.each(lambda node, variables: context_nodes(path.select(node, variables), node))
            owners = np.repeat(np.arange(len(self)), [len(own or ()) for own in found])
            nodes = cache(lambda: [node for own in found for node in own or ()])
            selection = Selection.of(nodes())
        is_root = self.is_root and selection is self.selection
        return owners, replace(
            self, rows=self.rows[owners], selection=selection, nodes=nodes, is_root=is_root
        )

    def each(self, evaluate: Callable[[Node, Variables], T]) -> list[T | None]:
        found: list[T | None] = []
        for row, node in zip(self.rows.tolist(), self.nodes(), strict=True):
            try:
                found.append(None if row in self.failed else evaluate(node, self.variables[row]))
            except LimitError:
                raise
            except SemhubError:
                found.append(None)
                self.failed.add(row)
        return found

    def _read(self, path: Path) -> pl.Series | None:
        if not (plain := self._plainly(path)) or (texts := plain[1].texts()) is None:
            return None
        return (scattered if np.diff(plain[0]).all() else listed)(plain[0], texts, len(self))

    def _plainly(self, path: Path) -> tuple[Integers, Selection] | None:
        if isinstance(path, PlainPath) and (self.is_root or not path.absolute):
            return self.selection.below(path.steps)
        return None

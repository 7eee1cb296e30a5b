"""Plain paths from many nodes at once, on the parsed values themselves.

Making a `Node` of each value costs five times as much as parsing it. Where a selection gives None, the case is
unusual, and the caller selects from each node.
"""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from semhub.model.arrays import Integers
from semhub.model.documents import Documents
from semhub.paths.nodes import ANY, JsonNode, Node, XmlNode, XmlRoot, members, split_tag
from semhub.paths.parsing import Element
from semhub.paths.path import Step

PARSED_BYTES = 2_000_000
"""Of documents at once. Their trees take many times as much."""


class Selection:
    def __init__(self, values: Sequence[Any]) -> None:
        """Each is a JSON value, an element, or a tuple of the elements of an XML document."""
        self._values = values
        self._kinds = set(map(type, values))
        self._children: dict[Step, tuple[Integers, Selection] | None] = {}

    @classmethod
    def of(cls, nodes: Sequence[Node]) -> Selection:
        return cls(
            [tuple(c.value for c in n.children()) if isinstance(n, XmlRoot) else n.value for n in nodes]
        )

    def below(self, steps: Sequence[Step]) -> tuple[Integers, Selection] | None:
        """What the steps lead to, in document order, and the value here from which they lead to each."""
        owners: Integers = np.arange(len(self._values))
        selection = self
        for step in steps:
            if step not in selection._children:
                selection._children[step] = selection._step(step)
            if (found := selection._children[step]) is None:
                return None
            owners, selection = owners[found[0]], found[1]
        return owners, selection

    def texts(self) -> pl.Series | None:
        if tuple in self._kinds:
            return None
        texts = self._values
        if self._kinds == {Element} and not any(map(len, texts)):
            texts = [element.text or "" for element in texts]
        elif self._kinds != {str}:
            texts = [
                (XmlNode(v, None) if isinstance(v, Element) else JsonNode("", v, None)).text for v in texts
            ]
        return pl.Series(texts, dtype=pl.String)

    def _step(self, step: Step) -> tuple[Integers, Selection] | None:
        is_xml = self._kinds <= {Element, tuple}
        if step.name == ANY or list in self._kinds or (not is_xml and self._kinds & {Element, tuple}):
            return None
        if not is_xml:
            name = None if step.attribute or step.namespace else step.name
            return _present([value.get(name) if isinstance(value, dict) else None for value in self._values])
        if step.attribute:
            is_usual = step.namespace == "" and tuple not in self._kinds
            return _present([element.get(step.name) for element in self._values]) if is_usual else None
        fitting = [
            found
            for (name, namespace), found in self._elements
            if name == step.name and step.namespace in (None, namespace)
        ]
        if len(fitting) > 1:  # They would have to be put in document order.
            return None
        owners, elements = fitting[0] if fitting else ([], [])
        return np.array(owners, dtype=np.intp), Selection(elements)

    @cached_property
    def _elements(self) -> list[tuple[tuple[str, str], tuple[list[int], list[Element]]]]:
        """The children of each name and namespace, after their owners."""
        by_tag: dict[Any, tuple[list[int], list[Element]]] = defaultdict(lambda: ([], []))
        for owner, parent in enumerate(self._values):
            for child in parent:
                owners, elements = by_tag[child.tag]
                owners.append(owner)
                elements.append(child)
        return [(split_tag(tag), found) for tag, found in by_tag.items() if type(tag) is str]


def in_chunks(documents: Documents, rows: Integers) -> Iterator[Integers]:
    """These rows, as many at a time as are worth holding parsed."""
    if len(rows):
        sizes = documents.frame["content"].str.len_bytes().to_numpy()[rows]
        chunk = (np.cumsum(sizes, dtype=np.int64) - sizes) // PARSED_BYTES
        yield from np.split(rows, np.flatnonzero(np.diff(chunk)) + 1)


@contextmanager
def holding_trees() -> Iterator[None]:
    """For the work on one chunk. The collector would walk its trees again and again, which doubled the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _present(values: list[Any]) -> tuple[Integers, Selection]:
    """Arrays are transparent, and null is the same as absent."""
    if list in map(type, values):
        values = [members(value) for value in values]
        owners = np.repeat(np.arange(len(values)), list(map(len, values)))
        return owners, Selection([item for items in values for item in items])
    return np.flatnonzero([value is not None for value in values]), Selection(
        [v for v in values if v is not None]
    )

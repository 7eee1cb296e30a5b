"""What is asked, of which graphs, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class SparqlRequest:
    text: str
    accept: str = ""
    """Media types, as an HTTP Accept header lists them."""
    base: str | None = None
    default_graphs: Sequence[str] = ()
    named_graphs: Sequence[str] = ()
    """If either list is filled, the two take the place of the query's FROM clauses."""
    bindings: Mapping[str, str] = field(default_factory=dict)
    """An N-Triples term for each of some variables."""


@dataclass(frozen=True, slots=True)
class Dataset:
    """What one principal may see of a checkpoint."""

    folder: Path
    default_graphs: Sequence[str]
    """The named graphs that count as part of the store's default graph."""
    named_graphs: Sequence[str]


@dataclass(frozen=True, slots=True)
class Answer:
    media_type: str
    body: bytes

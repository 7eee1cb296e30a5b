"""What passes between the hub and a worker."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple


class Job(NamedTuple):
    folder: str
    text: str
    base: str
    prefixes: Mapping[str, str]
    media_type: str
    visible_graphs: Sequence[str]
    merged_graphs: Sequence[str]
    """Those that count as part of the store's default graph."""
    prologue: str
    default_graphs: Sequence[str]
    named_graphs: Sequence[str]
    """The dataset that was asked for, if any, as terms to be read under `prologue`."""
    max_bytes: int
    max_seconds: float


class Ending(StrEnum):
    """A worker sends one of these, and then the result or a message."""

    ANSWERED = "answered"
    BAD_SYNTAX = "bad syntax"
    TOO_LARGE = "too large"
    FAILED = "failed"

"""How scores become links and clusters, whatever gave the scores."""

from dataclasses import dataclass
from enum import StrEnum

from semhub.model.hooks import HookRef


class Action(StrEnum):
    NONE = "none"
    NOTIFY = "notify"
    MERGE = "merge"
    CUSTOM = "custom"


class Linkage(StrEnum):
    """How strong a join of two clusters is."""

    BEST = "best"
    MEAN = "mean"


@dataclass(frozen=True, slots=True)
class Threshold:
    name: str
    score: float
    """Inclusive."""
    action: Action = Action.NONE
    hook: HookRef | None = None


@dataclass(frozen=True, slots=True)
class Linking:
    thresholds: tuple[Threshold, ...]
    """Lowest first."""
    linkage: Linkage = Linkage.BEST
    max_scan: int | None = None
    unique_sources: frozenset[str] = frozenset()
    """Sources that hold no duplicates of their own. `*` means every source."""

    @property
    def merge_score(self) -> float:
        """From here up pairs merge, even if they also reach a higher custom threshold."""
        return min((t.score for t in self.thresholds if t.action is Action.MERGE), default=float("inf"))

    @property
    def link_score(self) -> float:
        """From here up a pair is a link."""
        return min((t.score for t in self.thresholds if t.action is not Action.NONE), default=float("inf"))

    def reached(self, score: float) -> Threshold | None:
        return next((t for t in reversed(self.thresholds) if score >= t.score), None)


class Outcome(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    UNKNOWN = "unknown"  # A value is missing, which is never evidence.
    VETOES = "vetoes"


@dataclass(frozen=True, slots=True)
class Evidence:
    """What one rule made of a pair."""

    rule: str
    properties: tuple[str, ...]
    outcome: Outcome
    points: float
    reason: str
    """In words, without the values: a reader may not be cleared for those."""
    left: tuple[str, ...] = ()
    right: tuple[str, ...] = ()

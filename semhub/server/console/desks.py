"""What the console remembers for one visitor between pages."""

import threading
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from semhub.hub.workspace import Workspace

_DESKS = 1000
_UNDO_DEPTH = 100


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    warnings: Sequence[str] = ()
    undo: Sequence[int] = ()
    """The decisions that the notice offers to revoke."""


@dataclass(slots=True)
class Desk:
    notice: Notice | None = None
    """For the next page."""
    verdicts: deque[Sequence[int]] = field(default_factory=lambda: deque(maxlen=_UNDO_DEPTH))
    """The decisions of each action in the review queue, the latest last."""


class Desks:
    def __init__(self, _: Workspace) -> None:
        self._desks: OrderedDict[str, Desk] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, visitor: str) -> Desk:
        with self._lock:
            desk = self._desks[visitor] = self._desks.pop(visitor, Desk())
            if len(self._desks) > _DESKS:
                self._desks.popitem(last=False)
        return desk

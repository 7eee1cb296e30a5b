"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage, the units done, and the total if it is known. It may raise to cancel the work."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Progress that nobody watches."""

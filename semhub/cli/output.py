"""What commands share: the project option, progress on stderr, and results on stdout."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from semhub.cli.forwarding.caller import current_caller
from semhub.model.errors import InputError, SemhubError
from semhub.model.progress import Progress, silent

if TYPE_CHECKING:
    from semhub.library import Hub

HERE = Path()
INTERRUPTED = 128 + signal.SIGINT

Flag = Annotated[bool, Parameter(negative=())]
ProjectFolder = Annotated[Path, Parameter(name=["--project", "-p"], help="The project folder.")]
EntityTypeName = Annotated[
    str | None, Parameter(name="--entity", help="The type, if records of several have that id.")
]
Scheduler = Annotated[str | None, Parameter(help="The address of a Dask scheduler to spread the work over.")]
OutputFormat = Annotated[
    Literal["table", "csv", "json"], Parameter(name="--format", help="How to print the result.")
]


def say(message: object) -> None:
    print(message, file=sys.stderr)


def counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"


def callers_path(path: Path) -> Path:
    """A forwarded command's paths start where it was typed. Arguments declared as `Path` already do."""
    caller = current_caller.get()
    return caller.locate(path) if caller else path


def text_or_file(argument: str) -> str:
    """An argument's text or, for `@FILE`, the file's."""
    if not argument.startswith("@"):
        return argument
    try:
        return callers_path(Path(argument[1:])).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"it cannot be read: {error}", "Name a UTF-8 text file.", argument[1:]) from None


def ids_in(arguments: Sequence[str], command: str) -> list[str]:
    """The ids given, and those on the lines of each `@FILE`."""
    if not arguments:
        raise InputError("no record is named", f"Write: semhub {command} SOURCE/ID")
    return [line for each in arguments for line in text_or_file(each).splitlines() if line.strip()]


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar, for the current stage, that vanishes at the end. Logs and pipes get none."""
    if caller := current_caller.get():
        with caller.progress_bars() as progress:
            yield progress
        return
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
    )
    bars = rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def show(stage: str, done: int, total: int | None) -> None:
        if not bars.tasks or bars.tasks[0].description != stage:
            for task in bars.task_ids:
                bars.remove_task(task)
            bars.add_task(stage, total=total)
            bars.start()
        bars.update(bars.task_ids[0], completed=done, total=total)

    try:
        yield show
    finally:
        bars.stop()


@contextmanager
def opened(project: Path) -> Iterator[Hub]:
    """The hub, as its owner. Print results after leaving this block, when the progress bar is gone."""
    from semhub.library import Hub

    with progress_bars() as progress:
        if caller := current_caller.get():
            yield caller.hub.acting_as(caller.hub.principal, progress)
        else:
            with Hub.open(project, progress) as hub:
                try:
                    yield hub
                except SemhubError:
                    if not hub.commit and not (project / "entities").is_dir():
                        say(f"semhub: {project.resolve()} has no model and no records. Is -p missing?")
                    raise


@contextmanager
def on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM calls `stop`. The second is an ordinary one."""
    if caller := current_caller.get():
        caller.stop_gently = stop
        try:
            yield
        finally:
            caller.stop_gently = None
        return
    is_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if is_main}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def ask(*_: object) -> None:
        restore()
        stop()

    for number in usual:
        signal.signal(number, ask)
    try:
        yield
    finally:
        restore()


def cancellation() -> threading.Event | None:
    """What stops a forwarded query, which reports no progress and cannot take a signal."""
    caller = current_caller.get()
    return caller.aborted if caller else None


def print_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Aligned columns, never cut short. Control characters are spelt out, so that data cannot steer a terminal."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in (names, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


def printable(cell: object) -> str:
    text = "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)

"""The terminal that a forwarded command was typed in, as the server sees it."""

from __future__ import annotations

import io
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semhub.cli.forwarding.channel import Channel, Kind
from semhub.model.progress import Progress

if TYPE_CHECKING:
    from semhub.library import Hub

current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)

_DESCRIPTOR = re.compile(r"/dev/stdin|/(?:dev|proc/self)/fd/(\d+)")


class Caller:
    def __init__(self, channel: Channel, hub: Hub, folder: str, process: int) -> None:
        self.hub = hub
        self._channel, self._folder, self._process = channel, Path(folder), process
        self.streams = {kind: _text_stream(channel, kind) for kind in (Kind.STDOUT, Kind.STDERR)}
        self.stop_gently: Callable[[], None] | None = None
        """Answers the next interrupt, for a command that can stop by itself."""
        self.aborted = threading.Event()

    def locate(self, path: Path) -> Path:
        """The file that the caller means by a path."""
        if descriptor := _DESCRIPTOR.fullmatch(str(path)):
            return Path(f"/proc/{self._process}/fd/{descriptor[1] or 0}")
        return self._folder / path

    def interrupt(self) -> None:
        """A thread cannot take a signal, so the command stops when it next reports progress."""
        stop, self.stop_gently = self.stop_gently or self.aborted.set, None
        stop()

    @contextmanager
    def progress_bars(self) -> Iterator[Progress]:
        def show(stage: str, done: int, total: int | None) -> None:
            if self.aborted.is_set():
                raise KeyboardInterrupt
            with suppress(ConnectionError):  # The interrupt that follows decides how to stop.
                self._channel.send(Kind.PROGRESS, json.dumps([stage, done, total], default=int).encode())

        try:
            yield show
        finally:
            self._channel.send(Kind.PROGRESS_END)

    def exit(self, code: int) -> None:
        with suppress(ConnectionError):
            for stream in self.streams.values():
                stream.flush()
            self._channel.send(Kind.EXIT, str(code).encode())


class Redirected:
    """Stands in for the server's stdout or stderr, and writes to the caller's when there is one."""

    def __init__(self, own: object, kind: Kind) -> None:
        self._own, self._kind = own, kind

    def __getattr__(self, name: str) -> Any:
        if (caller := current_caller.get()) is None:
            return getattr(self._own, name)
        if self._kind is Kind.STDERR:  # So that a terminal shows the two in the order they were written.
            with suppress(ConnectionError):
                caller.streams[Kind.STDOUT].flush()
        return getattr(caller.streams[self._kind], name)


class _Sender(io.RawIOBase):
    def __init__(self, channel: Channel, kind: Kind) -> None:
        self._channel, self._kind, self._is_broken = channel, kind, False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        """Fails only once, so that what is left in a buffer can be dropped."""
        if not self._is_broken:
            self._is_broken = True
            self._channel.send(self._kind, bytes(data))
            self._is_broken = False
        return len(data)


def _text_stream(channel: Channel, kind: Kind) -> io.TextIOWrapper:
    buffer = io.BufferedWriter(_Sender(channel, kind))
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", line_buffering=kind is Kind.STDERR)

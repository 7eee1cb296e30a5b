"""The local socket between a command and the server that holds its project."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

from semhub.hub.folders import DATA_FOLDER

SOCKET = "server.sock"
_LONGEST_ADDRESS = 100  # Systems allow 104 to 108 bytes.
_HEADER_BYTES = 9


class Kind(Enum):
    COMMAND = b"c"
    INTERRUPT = b"i"
    STDOUT = b"o"
    STDERR = b"e"
    PROGRESS = b"p"
    PROGRESS_END = b"q"
    EXIT = b"x"


class Channel:
    """Carries messages, each a kind and some bytes."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._incoming = connection, connection.makefile("rb")

    def send(self, kind: Kind, body: bytes = b"") -> None:
        self._connection.sendall(kind.value + len(body).to_bytes(_HEADER_BYTES - 1) + body)

    def __iter__(self) -> Iterator[tuple[Kind, bytes]]:
        """Ends when the other side is gone."""
        try:
            while len(header := self._incoming.read(_HEADER_BYTES)) == _HEADER_BYTES:
                yield Kind(header[:1]), self._incoming.read(int.from_bytes(header[1:]))
        except ConnectionError:
            return

    def hang_up(self) -> None:
        """Also wakes a thread that waits to send or receive."""
        try:
            self._connection.shutdown(socket.SHUT_RDWR)
        except OSError:
            return  # The other side was first.

    def close(self) -> None:
        self._incoming.close()
        self._connection.close()


def socket_file(project: Path) -> Path:
    return project.resolve() / DATA_FOLDER / SOCKET


@contextmanager
def address_of(file: Path) -> Iterator[str]:
    """A socket's address has a small limit, so a long path is reached through a short link."""
    if len(bytes(file)) <= _LONGEST_ADDRESS:
        yield str(file)
        return
    with tempfile.TemporaryDirectory() as short:
        (link := Path(short, "data")).symlink_to(file.parent)
        yield str(link / file.name)

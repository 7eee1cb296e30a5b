"""Hands a command to the server, and prints what comes back."""

import json
import os
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from semhub.cli.forwarding.channel import Channel, Kind, address_of, socket_file
from semhub.cli.output import on_interrupt, progress_bars
from semhub.model.errors import StoreError


def server_of(project: Path) -> Channel | None:
    """None if no server holds the project. One that was killed leaves a socket that nobody answers."""
    if not (file := socket_file(project)).exists():
        return None
    connection = socket.socket(socket.AF_UNIX)
    try:
        with address_of(file) as address:
            connection.connect(address)
    except (ConnectionRefusedError, FileNotFoundError):
        connection.close()
        return None
    return Channel(connection)


def forward(server: Channel, arguments: Sequence[str]) -> int:
    """Returns the command's exit code."""
    request = {"arguments": list(arguments), "folder": str(Path.cwd()), "process": os.getpid()}
    with closing(server), on_interrupt(lambda: server.send(Kind.INTERRUPT)), ExitStack() as bars:
        with suppress(ConnectionError):
            server.send(Kind.COMMAND, json.dumps(request).encode())
        progress = None
        for kind, body in server:
            if kind is Kind.EXIT:
                return int(body)
            if kind is Kind.PROGRESS:
                progress = progress or bars.enter_context(progress_bars())
                progress(*json.loads(body))
            elif kind is Kind.PROGRESS_END:
                progress = None
                bars.close()
            else:
                stream = sys.stdout if kind is Kind.STDOUT else sys.stderr
                stream.buffer.write(body)
                stream.flush()
    raise StoreError(
        "the server stopped before the command ended", "Repeat it: what is already done is skipped."
    )

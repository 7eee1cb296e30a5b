"""Runs forwarded commands, each on a thread of its own."""

import json
import socket
import socketserver
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import IO, cast

from semhub.cli.app import run
from semhub.cli.forwarding.caller import Caller, Redirected, current_caller
from semhub.cli.forwarding.channel import Channel, Kind, address_of, socket_file
from semhub.library import Hub
from semhub.model.errors import SemhubError

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.1


@contextmanager
def taking_commands(hub: Hub) -> Iterator[None]:
    """Only the project's owner can reach the socket, so commands run with every right, as they do alone."""
    file = socket_file(hub.workspace.folder)
    file.unlink(missing_ok=True)
    with address_of(file) as address:
        server = _Server(address, hub)
    with (
        redirect_stdout(cast(IO[str], Redirected(sys.stdout, Kind.STDOUT))),
        redirect_stderr(cast(IO[str], Redirected(sys.stderr, Kind.STDERR))),
        server,
    ):
        file.chmod(0o600)
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        try:
            yield
        finally:
            file.unlink(missing_ok=True)
            server.shutdown()
            server.end_commands()


class _Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 128

    def __init__(self, address: str, hub: Hub) -> None:
        super().__init__(address, socketserver.BaseRequestHandler, bind_and_activate=False)
        self.server_bind()
        self._hub = hub
        self._channels: set[Channel] = set()
        self._callers: set[Caller] = set()
        self._ended = threading.Condition()

    def finish_request(self, request: object, client_address: object) -> None:
        with closing(Channel(cast(socket.socket, request))) as channel:
            self._channels.add(channel)
            try:
                self._converse(channel)
            finally:
                with self._ended:
                    self._channels.remove(channel)
                    self._ended.notify_all()

    def end_commands(self) -> None:
        for caller in list(self._callers):
            caller.interrupt()
        with self._ended:
            self._ended.wait_for(lambda: not self._channels, _GRACE_SECONDS)
            for channel in self._channels:
                channel.hang_up()

    def _converse(self, channel: Channel) -> None:
        messages = iter(channel)
        if (first := next(messages, None)) is None:
            return
        request = json.loads(first[1])
        caller = Caller(channel, self._hub, request["folder"], request["process"])
        command = threading.Thread(target=self._run, args=(caller, request["arguments"]), name="command")
        self._callers.add(caller)
        command.start()
        for _ in messages:
            caller.interrupt()
        caller.interrupt()  # The caller is gone.
        command.join()
        self._callers.remove(caller)

    def _run(self, caller: Caller, arguments: list[str]) -> None:
        current_caller.set(caller)
        code = 1
        try:
            try:
                code = run(arguments)
            finally:
                if code:
                    with suppress(SemhubError):
                        self._hub.recover()
        except Exception:
            traceback.print_exc()  # The caller sees what it would see alone, and the server's log no values.
        finally:
            caller.exit(code)

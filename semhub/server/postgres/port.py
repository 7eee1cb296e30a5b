"""Listens for PostgreSQL clients, on a thread of its own so that they never hold up the web server."""

import asyncio
import secrets
import socket
import ssl
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from pg_mimic import PgServer
from pg_mimic.stream import ConnectionClosed

from semhub.hub.use_cases import UseCases
from semhub.server.postgres.connection import SIGN_IN_SECONDS, BoundedStream, HubConnection
from semhub.server.postgres.encryption import EncryptedStream
from semhub.server.postgres.session import FIXED_SETTINGS

MAX_CONNECTIONS = 200


class _Server(PgServer):  # type: ignore[misc]
    def __init__(self, hub: UseCases, tls: ssl.SSLContext | None) -> None:
        super().__init__(session_factory=None)
        self._hub, self._tls = hub, tls
        self.parameter_status = FIXED_SETTINGS

    async def _handle_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stream = EncryptedStream(reader, writer, self._tls) if self._tls else BoundedStream(reader, writer)
        process_id = self._allocate_pid()
        # ValueError is what bytes that are not this protocol give.
        with suppress(ConnectionClosed, ConnectionError, TimeoutError, ValueError, ssl.SSLError):
            startup = await asyncio.wait_for(self._negotiate_startup(stream), SIGN_IN_SECONDS)
            if startup is None:  # It was a request to cancel.
                return
            if len(self._connections) >= MAX_CONNECTIONS:
                stream.refuse("53300", f"there are already {MAX_CONNECTIONS} connections")
                return
            connection = HubConnection(self._hub, stream, self, process_id, secrets.randbits(31), startup)
            self._connections[process_id] = connection
            try:
                await connection.run()
            finally:
                del self._connections[process_id]

    async def serve_until(self, listener: socket.socket, stopped: asyncio.Event) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_CONNECTIONS, "postgres"))
        await self.start_server(sock=listener)
        await stopped.wait()
        self.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)


@contextmanager
def postgres_port(
    hub: UseCases, listener: socket.socket, tls: ssl.SSLContext | None = None
) -> Iterator[None]:
    """`hub` is the owner's; each client gets its user's. Leaving cancels the queries that are running."""
    loop, stopped = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(_Server(hub, tls).serve_until(listener, stopped))

    thread = threading.Thread(target=serve, name="postgres", daemon=True)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stopped.set)
        thread.join()

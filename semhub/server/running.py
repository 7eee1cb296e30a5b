"""Runs the web server and the PostgreSQL port until the process is told to stop."""

import logging
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import uvicorn

from semhub.hub.use_cases import UseCases
from semhub.model.errors import InputError
from semhub.server.app import create_app
from semhub.server.exposure import Encryption
from semhub.server.logs import SERVER, log_event, structured_logs

_GRACE_SECONDS = 10
_NONE = Encryption()


def serve(
    hub: UseCases,
    host: str,
    port: int,
    pg_port: int | None,
    announce: Callable[[str], None],
    *,
    encryption: Encryption = _NONE,
    log_requests: bool = False,
) -> None:
    """Port 0 takes any that is free. `announce` is told each address once it accepts connections."""
    encryption.check(host)
    with ExitStack() as stack:
        stack.enter_context(structured_logs(log_requests))
        web = stack.enter_context(listen(host, port))
        if pg_port is not None:
            from semhub.server.postgres.port import postgres_port

            listener = stack.enter_context(listen(host, pg_port))
            stack.enter_context(postgres_port(hub, listener, encryption.context()))
            announce(f"PostgreSQL clients: postgresql://{_address(listener)}/semhub")
        config = uvicorn.Config(
            create_app(hub),
            log_config=None,
            access_log=False,
            server_header=False,
            ssl_certfile=encryption.certificate,
            ssl_keyfile=encryption.key,
            forwarded_allow_ips="*" if encryption.by_proxy else None,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, which would end the process before the hub closes.
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, server.handle_exit))
        stack.enter_context(ThreadPoolExecutor(1, "indexes")).submit(_open_indexes, hub)
        announce(f"Serving on {'https' if encryption.certificate else 'http'}://{_address(web)}")
        log_event(SERVER, logging.INFO, "started", commit=hub.commit)
        server.run([web])
        log_event(SERVER, logging.INFO, "stopped", commit=hub.commit)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error}", "Choose another host or port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_indexes(hub: UseCases) -> None:
    """Opening one takes the write lock, so the first page that needs it would wait for any running load.

    A fault here comes up again in the first call that needs the index.
    """
    for name, state in hub.workspace.activation.types.items():
        if state.mastered:
            hub.workspace.match_indexes(name)


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

"""A real server on a free loopback port, in a thread of the test's process."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn

from semhub.server.app import create_app


@contextmanager
def serving(hub):
    """Yields the base URL. Secrets come from `hub.add_user(name, role, pii=...)`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(
            uvicorn.Config(create_app(hub), log_level="warning", timeout_graceful_shutdown=2)
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

"""Liveness, Prometheus metrics, and a log line for each request. None of them holds a value, a name or a secret."""

import logging
import time
from http import HTTPMethod, HTTPStatus

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.exposition import choose_encoder
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semhub.hub.use_cases import UseCases
from semhub.server.logs import REQUESTS, log_event

_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)


class Metrics:
    def __init__(self, hub: UseCases) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "semhub_requests", "HTTP requests answered.", ["route", "method", "status"], registry=registry
        )
        self.seconds = Histogram(
            "semhub_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        self.running = Gauge("semhub_requests_running", "HTTP requests being answered.", registry=registry)
        for name, meaning, read in (
            ("commit", "The number of the last commit.", lambda: hub.commit),
            ("entity_ids", "Entity ids ever issued.", lambda: hub.usage().entity_ids),
            ("store_bytes", "The size of the store on disk.", lambda: hub.usage().store_bytes),
            ("disk_free_bytes", "The space left on the store's disk.", lambda: hub.usage().free_bytes),
        ):
            Gauge(f"semhub_{name}", meaning, registry=registry).set_function(read)


def routes(metrics: Metrics) -> list[BaseRoute]:
    async def health(_: Request) -> Response:
        """It takes no thread, so it answers however busy those are."""
        return JSONResponse({"status": "ok"})

    def scrape(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(metrics.registry), media_type=media_type)

    return [Route("/health", health), Route("/metrics", scrape)]


class Observer:
    """Knows a request by its route's pattern, since its path and query may hold personal data."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, started = HTTPStatus.INTERNAL_SERVER_ERROR.value, time.perf_counter()

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._metrics.running.track_inprogress():
                await self._app(scope, receive, noting)
        finally:
            self._record(scope, int(status), time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.requests.labels(route, method, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        level = logging.ERROR if status >= HTTPStatus.INTERNAL_SERVER_ERROR else logging.INFO
        log_event(
            REQUESTS, level, "request", route=route, method=method, status=status, ms=round(seconds * 1e3)
        )

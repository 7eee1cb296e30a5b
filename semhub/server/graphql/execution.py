"""Runs operations. Resolvers are plain functions that call the hub, so none may run on the event loop."""

import asyncio
import inspect
import re
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any

import strawberry
from anyio import CapacityLimiter, to_thread
from graphql import (
    GraphQLError,
    GraphQLResolveInfo,
    GraphQLSchema,
    OperationDefinitionNode,
    get_operation_ast,
)
from starlette.concurrency import run_in_threadpool
from strawberry.extensions import SchemaExtension, ValidationCache
from strawberry.types import ExecutionContext, ExecutionResult
from strawberry.types.graphql import OperationType

from semhub.model.errors import QueryError
from semhub.server.graphql.errors import classify
from semhub.server.graphql.limits import WORTH_KEEPING, check_cost, parsed

# During a long load these queue up. With threads of their own, they cannot take those that reads need.
_MAY_WAIT = re.compile(r"\b(?:mutation|mergePreview|preview)\b")
_WAITING_FOR_THE_WRITER = CapacityLimiter(100)


class Guard(SchemaExtension):
    def on_parse(self) -> Iterator[None]:
        request = self.execution_context
        document = parsed(request.query or "")
        names = [d.name for d in document.definitions if isinstance(d, OperationDefinitionNode)]
        if len(names) > 1 and request.operation_name is None:  # Strawberry would run the first.
            fix = f"Give one as operationName: {', '.join(name.value for name in names if name)}."
            raise QueryError("the request has several operations", fix)
        request.graphql_document = document
        yield

    def on_execute(self) -> Iterator[None]:
        request = self.execution_context
        document, schema = request.graphql_document, request.schema
        assert document and isinstance(schema, Schema)
        if operation := get_operation_ast(document, request.operation_name):
            check_cost(schema.core, document, operation, request.variables or {})
        yield


class KeptValidation(ValidationCache):
    def on_validate(self) -> Iterator[None]:
        if len(self.execution_context.query or "") < WORTH_KEEPING:
            yield from super().on_validate()
        else:
            yield


class OverSocket(SchemaExtension):
    """Strawberry runs what comes over a WebSocket on the event loop, so there each resolver is sent to a thread."""

    async def on_execute(self) -> AsyncIterator[None]:
        context = self.execution_context.context
        context.hub = await run_in_threadpool(context.sign_in)
        self._turn = asyncio.Lock()  # One at a time, so that a batch is read once.
        yield

    def resolve(
        self, _next: Callable[..., Any], root: Any, info: "GraphQLResolveInfo[Any]", *args: str, **kwargs: Any
    ) -> Any:
        field = info.parent_type.fields.get(info.field_name)
        if field is None or getattr(field.resolve, "_is_default", True):
            return _next(root, info, *args, **kwargs)
        return self._in_thread(lambda: _next(root, info, *args, **kwargs))

    async def _in_thread(self, resolve: Callable[[], Any]) -> Any:
        async with self._turn:
            result = await run_in_threadpool(resolve)
        return await result if inspect.isawaitable(result) else result


class Schema(strawberry.Schema):
    @property
    def core(self) -> GraphQLSchema:
        return self._schema

    def get_extensions(self, sync: bool = False) -> list[SchemaExtension]:
        return [Guard(), KeptValidation(), *([] if sync else [OverSocket()])]

    async def execute(self, query: str | None, *args: Any, **kwargs: Any) -> ExecutionResult:
        kwargs["allowed_operation_types"] -= {OperationType.SUBSCRIPTION}
        limiter = _WAITING_FOR_THE_WRITER if _MAY_WAIT.search(query or "") else None
        return await to_thread.run_sync(partial(self.execute_sync, query, *args, **kwargs), limiter=limiter)

    async def subscribe(self, *args: Any, **kwargs: Any) -> Any:
        """Clients of graphql-ws send queries this way too, the one for the schema first of all."""
        return await self.stream(*args, **kwargs)

    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        for error in errors:
            classify(error)

"""Puts the schema together, and makes it again when the models change."""

import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from graphql import GraphQLNamedType
from strawberry.exceptions import MissingQueryError
from strawberry.schema.config import StrawberryConfig
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types.graphql import OperationType

from semhub.hub.use_cases import UseCases
from semhub.hub.workspace import Workspace
from semhub.model.entity_types import Models
from semhub.model.errors import QueryError
from semhub.server.graphql.artifacts import ArtifactMutations, ArtifactQueries
from semhub.server.graphql.connections import ListingQueries
from semhub.server.graphql.context import Context
from semhub.server.graphql.entities import Entity, EntityQueries, UntypedEntity
from semhub.server.graphql.execution import Schema
from semhub.server.graphql.explanations import ExplanationQueries
from semhub.server.graphql.feed import FeedQueries, Subscription
from semhub.server.graphql.filters import VALUE_FILTERS, Direction
from semhub.server.graphql.flows import FlowMutations, FlowQueries
from semhub.server.graphql.generating import blank, fill_object
from semhub.server.graphql.hierarchies import HierarchyMutations, HierarchyQueries
from semhub.server.graphql.hooks import HookMutations, HookQueries
from semhub.server.graphql.listings import OverviewQueries
from semhub.server.graphql.matching import MatchingQueries
from semhub.server.graphql.models import ModelTypes, Taken
from semhub.server.graphql.options import OptionsMutations, OptionsQueries
from semhub.server.graphql.queries import LanguageQueries
from semhub.server.graphql.records import RecordMutations
from semhub.server.graphql.reviews import ReviewMutations, ReviewQueries
from semhub.server.graphql.scalar_fields import Executor, add_shortcuts
from semhub.server.graphql.scalars import SCALARS
from semhub.server.graphql.stewardship import StewardshipMutations, StewardshipQueries
from semhub.server.graphql.users import UserMutations, UserQueries

_QUERIES = (
    EntityQueries,
    ListingQueries,
    OverviewQueries,
    MatchingQueries,
    ExplanationQueries,
    ReviewQueries,
    StewardshipQueries,
    FeedQueries,
    LanguageQueries,
    FlowQueries,
    ArtifactQueries,
    OptionsQueries,
    HookQueries,
    HierarchyQueries,
    UserQueries,
)
_MUTATIONS = (
    RecordMutations,
    StewardshipMutations,
    ReviewMutations,
    FlowMutations,
    OptionsMutations,
    HookMutations,
    ArtifactMutations,
    HierarchyMutations,
    UserMutations,
)
_MUTATION = fill_object(blank("Mutation", "Writes. Each is on disk before it is answered.", *_MUTATIONS), [])


@dataclass(frozen=True, slots=True)
class Api:
    models: Models
    schema: Schema
    entity_class: Callable[[str], type[Entity]]

    def context(self, hub: UseCases, sign_in: Callable[[], UseCases] | None = None) -> Context:
        return Context(hub, self.entity_class, sign_in or (lambda: hub))


class _Latest:
    def __init__(self, _: Workspace) -> None:
        self.lock = threading.Lock()
        self.api: Api | None = None


def ready_api(hub: UseCases) -> Api | None:
    """The API for the models as they are now, if it has been made. It does not wait."""
    api = hub.workspace.service(_Latest).api
    return api if api and api.models == hub.models else None


def api_of(hub: UseCases) -> Api:
    """The API for the models as they are now."""
    latest = hub.workspace.service(_Latest)
    with latest.lock:
        if (api := ready_api(hub)) is None:
            types = ModelTypes(models := hub.models, _taken())
            api = latest.api = Api(models, _schema(types), types.entity_class)
        return api


def answer(
    hub: UseCases, text: str, variables: Mapping[str, Any] | None = None, operation: str | None = None
) -> dict[str, Any]:
    """Runs a query or a mutation in this process, and gives the response that the server would."""
    api, allowed = api_of(hub), {OperationType.QUERY, OperationType.MUTATION}
    try:
        result = api.schema.execute_sync(
            text, dict(variables or {}), api.context(hub), None, operation, allowed
        )
    except InvalidOperationTypeError:
        raise QueryError(
            "a subscription needs a server", "Use the query `changes`, or semhub serve."
        ) from None
    except (MissingQueryError, CannotGetOperationTypeError):
        raise QueryError("there is no such operation", "Give one, such as { commit }.") from None
    errors = {"errors": [error.formatted for error in result.errors]} if result.errors else {}
    return {"data": result.data, **errors}


def _schema(types: ModelTypes, *more: Any) -> Schema:
    query = fill_object(
        blank("Query", "Reads, which any role may make unless they say otherwise.", *_QUERIES),
        list(types.queries()),
    )
    schema = Schema(
        query,
        _MUTATION,
        Subscription,
        types=[UntypedEntity, *types.entities.values(), *more],
        config=StrawberryConfig(scalar_map=SCALARS),
        execution_context_class=Executor,
    )
    add_shortcuts(schema.core)
    for each in schema.core.type_map.values():
        _describe(each)
    return schema


@cache
def _taken() -> Taken:
    fixed: Any = _schema(ModelTypes({}, Taken()), Direction, *VALUE_FILTERS.values()).core.type_map
    return Taken(fixed.keys(), fixed["Query"].fields.keys(), fixed["Entity"].fields.keys())


def _describe(graphql_type: GraphQLNamedType) -> None:
    """Docstrings are the descriptions of types and of resolvers."""
    definition = graphql_type.extensions.get("strawberry-definition")
    origin = getattr(definition, "wrapped_cls", None) or getattr(definition, "origin", None)
    if origin and not graphql_type.description:
        graphql_type.description = inspect.cleandoc(origin.__doc__ or "")
    for field in getattr(graphql_type, "fields", {}).values():
        resolver = getattr(field.extensions.get("strawberry-definition"), "base_resolver", None)
        if resolver and not field.description:
            field.description = inspect.getdoc(resolver.wrapped_func)

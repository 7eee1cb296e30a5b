"""The project's hooks, and the one that merges triples: listed, tried and chosen."""

from typing import Annotated

import strawberry

from semhub.hub.configuration.editor import Edits
from semhub.hub.references import locate
from semhub.server.graphql.artifacts import (
    SaveResult,
    editor,
    saved,
)
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import (
    Json,
    Reason,
    References,
    TypeName,
    about,
    copied,
    json_object,
    meaning,
    stated,
)


@strawberry.type
class Hook:
    """A function in the project's modules."""

    at: str
    function: str
    signature: str
    description: str
    can_merge_triples: bool


@strawberry.input
class HookCall:
    """A hook, and what it is given."""

    at: str = about("Its module, as `hooks` lists it.")
    function: str
    parameters: Json | None = None


def _hooking(info: Info, entity_type: str, hook: HookCall | None) -> Edits:
    if hook is None:
        return editor(info).triple_merge(entity_type, None)
    parameters = json_object(hook.parameters or {}, "parameters")
    return editor(info).triple_merge(entity_type, hook.at, hook.function, parameters)


@strawberry.type
class HookQueries:
    @strawberry.field
    def hooks(self, info: Info) -> list[Hook]:
        """The functions that options can name. Needs a developer."""
        return [copied(Hook, hook) for hook in info.context.hub.hooks()]

    @strawberry.field
    def preview_triples(
        self,
        info: Info,
        ids: References,
        hook: Annotated[HookCall | None, meaning("To try in place of the type's own.")] = None,
    ) -> list[str]:
        """The triples that a merge of these would carry, as N-Triples. Needs a developer."""
        hub = info.context.hub
        edits = _hooking(info, locate(hub.workspace, ids[0]).entity_type, hook) if hook and ids else None
        return [f"{triple} ." for triple in hub.preview_triples(ids, edits)]


@strawberry.type
class HookMutations:
    @strawberry.mutation
    def set_triple_merge(
        self,
        info: Info,
        hook: Annotated[
            HookCall | None, meaning("Null gives a merged entity its records' own triples.")
        ] = strawberry.UNSET,
        entity_type: TypeName = None,
        reason: Reason = "",
    ) -> SaveResult:
        """Chooses the hook that gives a merged entity's triples. Needs a developer."""
        edits = _hooking(info, info.context.type_named(entity_type), stated(hook, "hook"))
        return saved(info, edits, reason)

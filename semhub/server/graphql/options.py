"""Match and merge options: read, tried on the data, and saved."""

from typing import Annotated, Any

import strawberry

from semhub.hub.browsing.selections import check_page_size
from semhub.hub.configuration.editor import Edits, Part
from semhub.hub.configuration.options import MATCHING, MERGING, Side
from semhub.hub.configuration.previews import Preview
from semhub.hub.configuration.saving import Checked
from semhub.model.errors import ConfigError, InputError
from semhub.project.spelling import Spelling
from semhub.server.graphql.artifacts import (
    Content,
    Kind,
    OwnName,
    SaveResult,
    Validation,
    as_content,
    content_of,
    editor,
    saved,
    unless_absent,
    validation_of,
)
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import (
    Id,
    Json,
    Reason,
    TypeName,
    json_object,
    meaning,
)
from semhub.server.graphql.feed import Outcome, outcome_of

strawberry.enum(Part, name="RuleKind", description="The lists that match and merge options hold.")

Unsaved = Annotated[Json | None, meaning("Options to try in place of the type's, in any spelling.")]
Named = Annotated[
    str | None, meaning("Keeps them under this name. Without `entityType`, no type starts to use them.")
]
Step = Annotated[str | None, meaning("Which of the type's matching steps, if it has several.")]


@strawberry.type
class ChangedValue:
    """A served value that would change."""

    entity_type: str
    entity_id: Id
    property: str
    old: str | None
    new: str | None


@strawberry.type
class NewReview:
    """A review that would open."""

    entity_type: str
    left: Id
    right: Id
    score: float
    reason: str


@strawberry.type
class RulePreview:
    """What a change of options would do to all the data."""

    outcome: Outcome
    changed_value_count: int
    whole: strawberry.Private[Preview]

    @strawberry.field
    def changed_values(self, first: int = 100, offset: int = 0) -> list[ChangedValue]:
        """Of the entities that would live on."""
        check_page_size(first, offset)
        return [ChangedValue(**row) for row in self.whole.changed_values.slice(offset, first).to_dicts()]

    @strawberry.field
    def new_reviews(self, first: int = 100, offset: int = 0) -> list[NewReview]:
        """The likeliest first."""
        check_page_size(first, offset)
        return [NewReview(**row) for row in self.whole.new_reviews.slice(offset, first).to_dicts()]


def _active(
    info: Info, side: Side[Any], entity_type: str | None, spelling: Spelling, step: str | None
) -> Json:
    text = info.context.hub.active_options(side, info.context.type_named(entity_type), spelling, step)
    return text and as_content(text)


def _activating(
    info: Info, edits: Edits, side: Side[Any], options: Json, entity_type: str | None, step: str | None = None
) -> Edits:
    if options is None:
        return edits
    drafting, content = editor(info, edits), content_of(options)
    entity_type = (
        entity_type or side.read(content, drafting.project.models, f"the {side.kind}", False).entity_type
    )
    return drafting.options(side, info.context.type_named(entity_type), content, step)


def _trying(info: Info, match_options: Json, merge_options: Json, entity_type: str | None) -> Edits:
    edits = _activating(info, Edits(), MATCHING, match_options, entity_type)
    return _activating(info, edits, MERGING, merge_options, entity_type)


def _saving(
    info: Info, side: Side[Any], options: Json, entity_type: str | None, name: str | None, step: str | None
) -> Edits:
    edits = editor(info).put(side.kind, content_of(options), name) if name else Edits()
    return edits if name and not entity_type else _activating(info, edits, side, options, entity_type, step)


@strawberry.type
class OptionsQueries:
    @strawberry.field
    def match_options(
        self, info: Info, entity_type: TypeName = None, spelling: Spelling = Spelling.STEP, step: Step = None
    ) -> Json | None:
        """What a type is matched by. Null if it is not matched."""
        return _active(info, MATCHING, entity_type, spelling, step)

    @strawberry.field
    def merge_options(
        self, info: Info, entity_type: TypeName = None, spelling: Spelling = Spelling.STEP
    ) -> Json:
        """What a type is merged by."""
        return _active(info, MERGING, entity_type, spelling, None)

    @strawberry.field
    def validate(
        self,
        info: Info,
        kind: Kind | None = None,
        content: Annotated[Json | None, meaning("An artifact of that kind that is not saved.")] = None,
        name: OwnName = None,
        match_options: Unsaved = None,
        merge_options: Unsaved = None,
        entity_type: TypeName = None,
    ) -> Validation:
        """Checks the project, as it is or with these changes. Nothing is written. Needs a developer."""
        if (kind is None) != (content is None):
            raise InputError("kind and content go together", "Give both, or neither.")
        try:
            edits = _trying(info, match_options, merge_options, entity_type)
            if kind:
                default = "unsaved" if kind in (Kind.MATCH_OPTIONS, Kind.MERGE_OPTIONS) else None
                edits = editor(info, edits).put(kind, content_of(content), name or default)
        except (ConfigError, InputError) as error:
            return validation_of(Checked.stopped_by(error))
        return validation_of(info.context.hub.check(edits))

    @strawberry.field
    def preview(
        self,
        info: Info,
        match_options: Unsaved = None,
        merge_options: Unsaved = None,
        entity_type: TypeName = None,
    ) -> RulePreview:
        """What these options would do to all the data. Needs a developer; with none, the files are tried."""
        whole = info.context.hub.preview(_trying(info, match_options, merge_options, entity_type))
        count = whole.changed_values.height
        return RulePreview(outcome=outcome_of(whole.outcome), changed_value_count=count, whole=whole)


@strawberry.type
class OptionsMutations:
    @strawberry.mutation
    def save_match_options(
        self,
        info: Info,
        options: Content,
        entity_type: TypeName = None,
        name: Named = None,
        step: Step = None,
        reason: Reason = "",
    ) -> SaveResult:
        """Replaces a type's match options, in any spelling, and masters it again. Needs a developer."""
        return saved(info, _saving(info, MATCHING, options, entity_type, name, step), reason)

    @strawberry.mutation
    def save_merge_options(
        self,
        info: Info,
        options: Content,
        entity_type: TypeName = None,
        name: Named = None,
        reason: Reason = "",
    ) -> SaveResult:
        """Replaces a type's merge options, in any spelling, and masters it again. Needs a developer."""
        return saved(info, _saving(info, MERGING, options, entity_type, name, None), reason)

    @strawberry.mutation
    def save_rule(
        self,
        info: Info,
        kind: Part,
        rule: Annotated[Json, meaning("Written as in a Data Hub step. It replaces its namesake.")],
        entity_type: TypeName = None,
        step: Step = None,
        reason: Reason = "",
    ) -> SaveResult:
        """Saves one ruleset, threshold, merge strategy, merge rule or merge group. Needs a developer."""
        name, entry = info.context.type_named(entity_type), json_object(rule, "rule")
        return saved(info, editor(info).put_part(kind, name, entry, step=step), reason)

    @strawberry.mutation
    def delete_rule(
        self,
        info: Info,
        kind: Part,
        name: str,
        entity_type: TypeName = None,
        step: Step = None,
        reason: Reason = "",
    ) -> SaveResult:
        """Deletes one entry of the options. Needs a developer."""
        of = info.context.type_named(entity_type)
        return saved(info, unless_absent(lambda: editor(info).delete_part(kind, of, name, step)), reason)

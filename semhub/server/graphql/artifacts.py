"""The project's configuration files: read, checked and saved."""

from collections.abc import Callable
from typing import Annotated

import strawberry

from semhub.hub.configuration import artifacts
from semhub.hub.configuration.editor import Editor, Edits
from semhub.hub.configuration.saving import Checked
from semhub.model.access import Role
from semhub.model.errors import InputError, NotFoundError
from semhub.paths.parsing import parse_json
from semhub.project.spelling import Spelling, is_xml
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import Id, Json, Reason, about, copied, meaning
from semhub.server.graphql.feed import Outcome, outcome_of

Kind = artifacts.Kind
strawberry.enum(Kind, name="ArtifactKind", description="The kinds of file that configure a project.")
strawberry.enum(Spelling, description="Smart Mastering's XML or JSON, or the keys of a Data Hub step.")

Content = Annotated[Json, meaning("An object, or the text of a JSON or XML file.")]
OwnName = Annotated[str | None, meaning("Models, steps and flows carry their own.")]


@strawberry.type
class Artifact:
    """One configuration file."""

    kind: Kind
    name: str = about("A step's is its id, such as `map-crm-mapping`. Thesauri and templates have a URI.")
    file: str = about("Its path in the project.")
    text: str

    @strawberry.field
    def content(self) -> Json:
        """JSON as an object, and XML as a string."""
        return as_content(self.text)


@strawberry.type
class Fault:
    """Something wrong in the configuration."""

    code: str
    message: str
    file: str | None
    place: str
    problem: str
    fix: str


@strawberry.type
class Validation:
    """What a save would say."""

    valid: bool
    faults: list[Fault]
    warnings: list[str]
    rules: list[str] = about("What is enough to reach each match threshold.")


@strawberry.type
class SaveResult:
    """A change of configuration, which is in force at once."""

    files: list[str] = about("Those that changed. None do when a save is repeated.")
    warnings: list[str]
    outcome: Outcome


@strawberry.type
class MappedValue:
    """What one expression of a mapping gives."""

    property: str
    values: list[str]
    error: str | None


@strawberry.type
class MappingPreview:
    """The first instance that a mapping makes of one document."""

    entity_type: str
    instances: int
    properties: list[MappedValue]
    error: str | None


def as_content(text: str) -> Json:
    return text if is_xml(text) else parse_json(text)


def content_of(value: object) -> Json:
    if not isinstance(value, str | dict):
        raise InputError("the content is neither an object nor text", "Give the file's JSON or XML.")
    return value


def editor(info: Info, earlier: Edits | None = None) -> Editor:
    info.context.hub.principal.require(Role.DEVELOPER)
    return info.context.hub.editor(earlier)


def unless_absent(deletion: Callable[[], Edits]) -> Edits:
    """Deleting what is already gone changes nothing, so it is safe to retry."""
    try:
        return deletion()
    except NotFoundError:
        return Edits()


def saved(info: Info, edits: Edits, reason: str) -> SaveResult:
    result = info.context.hub.save(edits, reason=reason)
    return copied(SaveResult, result, outcome=outcome_of(result.outcome))


def validation_of(checked: Checked) -> Validation:
    faults = [copied(Fault, f, message=str(f), file=f.file and str(f.file)) for f in checked.faults]
    return copied(Validation, checked, valid=not faults, faults=faults)


@strawberry.type
class ArtifactQueries:
    @strawberry.field
    def artifacts(self, info: Info, kind: Kind | None = None) -> list[Artifact]:
        """The models, steps, flows, named options, thesauri, dictionaries and templates."""
        kinds = [kind] if kind else Kind
        return [copied(Artifact, found) for each in kinds for found in info.context.hub.artifacts(each)]

    @strawberry.field
    def artifact(
        self,
        info: Info,
        kind: Kind,
        name: str,
        spelling: Annotated[Spelling | None, meaning("Converts named options.")] = None,
    ) -> Artifact | None:
        """One configuration file."""
        return copied(Artifact, info.context.hub.artifact(kind, name, spelling))

    @strawberry.field
    def preview_mapping(
        self,
        info: Info,
        step: Annotated[Json, meaning("A mapping step's name, or a step that is not saved.")],
        uri: Annotated[Id, meaning("A staged document.")],
    ) -> list[MappingPreview]:
        """What each expression gives on one document. Needs a developer."""
        return [
            copied(
                MappingPreview,
                entity,
                properties=[
                    copied(MappedValue, each, property=path) for path, each in entity.properties.items()
                ],
            )
            for entity in info.context.hub.preview_mapping(content_of(step), uri)
        ]


@strawberry.type
class ArtifactMutations:
    @strawberry.mutation
    def save_artifact(
        self, info: Info, kind: Kind, content: Content, name: OwnName = None, reason: Reason = ""
    ) -> SaveResult:
        """Adds or replaces a model, step, flow, options, thesaurus, dictionary or template. Needs a developer."""
        return saved(info, editor(info).put(kind, content_of(content), name), reason)

    @strawberry.mutation
    def delete_artifact(self, info: Info, kind: Kind, name: str, reason: Reason = "") -> SaveResult:
        """Deletes a configuration file that nothing else needs. Needs a developer."""
        return saved(info, unless_absent(lambda: editor(info).delete(kind, name)), reason)

    @strawberry.mutation
    def add_step_to_flow(
        self,
        info: Info,
        flow: str,
        step: Annotated[Id, meaning("A step's id, such as `map-crm-mapping`.")],
        position: Annotated[int | None, meaning("Its number. By default, it is the last.")] = None,
        reason: Reason = "",
    ) -> SaveResult:
        """A flow that does not exist is made. Needs a developer."""
        return saved(info, editor(info).add_step(flow, step, position), reason)

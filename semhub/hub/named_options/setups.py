"""The entity type and the options that a call works with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from semhub.hub.configuration import Configuration
from semhub.hub.configuration.editor import Edits
from semhub.hub.configuration.options import MATCHING, MERGING, Options, Side, home_of, settings_of
from semhub.hub.configuration.texts import Content
from semhub.hub.documents.lookup import read_final
from semhub.hub.documents.task_groups import DIRECTORY
from semhub.hub.references import Located, locate_live
from semhub.hub.workspace import Workspace
from semhub.model.access import Role
from semhub.model.documents import Document, Documents, Format
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import ConfigError, ForbiddenError, InputError, NotFoundError
from semhub.model.match_options import MatchOptions
from semhub.model.merge_options import MergeOptions
from semhub.paths.instances import entity_type_of
from semhub.project.match_options.filters import both_filters
from semhub.project.project import Project

_BY_A_CALL = "Set by a call that named options."


@dataclass(frozen=True, slots=True)
class Given:
    """Options that come with the call."""

    content: Content


Choice = str | Given | None
"""The name of saved options, the options themselves, or None for the type's active ones."""


@dataclass(frozen=True, slots=True)
class Setup:
    entity_type: str
    project: Project
    """With the edits laid over it."""
    edits: Edits
    """What would make the options the active ones. Empty if they are."""

    @property
    def matching(self) -> tuple[str, MatchOptions]:
        """The step that the call stands for, and its options."""
        for found in self.project.mastering(self.entity_type).matching.items():
            return found
        raise ConfigError(f"{self.entity_type} has no match options", "Save some, and name them in the call.")


def locate_uri(workspace: Workspace, uri: str) -> Located | None:
    """None for a plain document."""
    try:
        return locate_live(workspace, uri)
    except NotFoundError:
        return None


class Setups(Configuration):
    def options(self, side: Side[Options], choice: Choice) -> Options | None:
        if choice is None:
            return None
        models = self.models
        if isinstance(choice, Given):
            self.principal.require(Role.STEWARD)
            return side.read(choice.content, models, f"the {side.kind}", False)
        saved = self.artifact(side.kind, choice)
        return side.read(saved.text, models, saved.file, False)

    def documents(self, uris: Sequence[str]) -> list[Document]:
        found = read_final(self, uris)
        if missing := [uri for uri in uris if uri not in found]:
            raise NotFoundError(f"there is no document {missing[0]}", "Write it to the final database first.")
        for uri in uris:
            if found[uri].format not in (Format.JSON, Format.XML) or uri.startswith(DIRECTORY):
                raise InputError(f"{uri} cannot be mastered", "Name JSON or XML records.")
        return [found[uri] for uri in uris]

    def setup(
        self,
        documents: Sequence[Document],
        match: MatchOptions | None = None,
        merge: MergeOptions | None = None,
        filter_query: str = "",
    ) -> Setup:
        from semhub.matching.rules.pool import MASTERED_CONTENT

        project = self.workspace.latest
        targets = [options.entity_type for options in (match, merge) if options and options.entity_type]
        name = self._type_of(documents, [target for target in targets if target in project.models])
        active = project.mastering(name)
        current = next(iter(active.matching.values()), None)
        if match and name == UNTYPED and not targets and match.content_collections == ():
            match = replace(match, content_collections=MASTERED_CONTENT)
        if filter_query and (match := match or current):
            match = replace(match, filter_query=both_filters(match.filter_query, filter_query))
        edits = Edits()
        if match and (not current or settings_of(MATCHING, match) != settings_of(MATCHING, current)):
            edits = self._activating(edits, MATCHING, name, settings_of(MATCHING, match))
        if merge and settings_of(MERGING, merge) != settings_of(MERGING, active.merging):
            edits = self._activating(edits, MERGING, name, settings_of(MERGING, merge))
        if all(project.files.get(file) == text for file, text in edits.items()):
            return Setup(name, project, Edits())
        if self.hides(name):
            raise ForbiddenError(f"other options could probe {name}'s personal data", "Use the active ones.")
        return Setup(name, Project.read(self.workspace.folder, edits), edits)

    def _type_of(self, documents: Sequence[Document], targets: Sequence[str]) -> str:
        """A record keeps its type. A plain document takes that of the options, or else the one that it claims."""
        claims = entity_type_of(Documents.of(documents), self.models)
        located = [locate_uri(self.workspace, document.uri) for document in documents]
        found = (one.entity_type if one else claim for one, claim in zip(located, claims, strict=True))
        if len(names := sorted({*targets, *filter(None, found)})) > 1:
            problem = f"the documents and options are of different types: {', '.join(names)}"
            raise InputError(problem, "Master one type at a time.")
        return names[0] if names else UNTYPED

    def _activating(self, earlier: Edits, side: Side[Any], name: str, settings: Mapping[str, Any]) -> Edits:
        """Options that someone wrote into the step are kept under a name."""
        home = home_of(self.editor(earlier).project, side, name, in_step=True)
        step = home.step
        if step and not isinstance(step.options.get(side.key), str) and _BY_A_CALL not in str(step.options):
            earlier = self.editor(earlier).put(
                side.kind, home.target | home.settings(), f"{step.name} (replaced)"
            )
        return self.editor(earlier).at(home, {"description": _BY_A_CALL, **settings})

"""Turns each change of configuration into the texts of the files that it would leave. Nothing is written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from semhub.hub.configuration.artifacts import (
    OPTIONS_FOLDERS,
    Artifact,
    Kind,
    artifacts_in,
    canonical,
    named,
    new_file,
    stored_text,
)
from semhub.hub.configuration.entries import (
    Entry,
    Location,
    MappingStep,
    MatchStep,
    MergeEntry,
    MergeGroup,
    MergeRule,
    MergeStep,
    Ruleset,
    Strategy,
    Threshold,
)
from semhub.hub.configuration.flows import with_step, without_step
from semhub.hub.configuration.mappings import mapping_home
from semhub.hub.configuration.options import MATCHING, MERGING, Home, Side, home_of, settings_of
from semhub.hub.configuration.texts import Content, JsonObject, as_object, text_of
from semhub.hub.configuration.written import Written
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import Faults, InputError, NotFoundError, suggest
from semhub.project.files import Files
from semhub.project.models import find_type
from semhub.project.project import Project
from semhub.project.spelling import filled

Merging = TypeVar("Merging", bound=MergeEntry)


class Edits(dict[str, str | None]):
    """The new text of each file, by its path in the project. None deletes it."""

    def __init__(self, texts: Mapping[str, str | None] | None = None) -> None:
        super().__init__(texts or {})
        self.based_on: dict[str, str | None] = dict(texts.based_on) if isinstance(texts, Edits) else {}
        """What the files held when they were edited, so that a save cannot undo someone else's."""


@dataclass(frozen=True, slots=True)
class _Listed:
    side: Side[Any]
    key: str
    entry: type[Entry]
    name_key: str


class Part(Enum):
    """One entry of a list in the options, written as in a Data Hub step."""

    RULESET = _Listed(MATCHING, "matchRulesets", Ruleset, "name")
    THRESHOLD = _Listed(MATCHING, "thresholds", Threshold, "thresholdName")
    STRATEGY = _Listed(MERGING, "mergeStrategies", Strategy, "strategyName")
    MERGE_RULE = _Listed(MERGING, "mergeRules", MergeRule, "entityPropertyPath")
    MERGE_GROUP = _Listed(MERGING, "mergeGroups", MergeGroup, "name")

    def entries_in(self, settings: JsonObject) -> list[Entry]:
        return [self.value.entry(each.data) for each in Written(settings).section.sections(self.value.key)]

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Editor:
    """Each method gives the earlier edits and its own. `step` picks one of a type's several matching steps."""

    def __init__(self, folder: Path, earlier: Mapping[str, str | None] | None = None) -> None:
        self._folder, self._earlier = folder, Edits(earlier)

    @cached_property
    def project(self) -> Project:
        """The parts that are sound, since an edit may be what mends the rest."""
        return Project.read(self._folder, self._earlier, Faults())

    def artifacts(self, kind: Kind) -> list[Artifact]:
        unsaved = {file: text for file, text in self._earlier.items() if text is not None}
        found = artifacts_in(self._folder, Files(self.project.files | unsaved), kind)
        return [artifact for artifact in found if self._earlier.get(artifact.file, "") is not None]

    def artifact(self, kind: Kind, name: str) -> Artifact:
        known = {artifact.name: artifact for artifact in self.artifacts(kind)}
        if found := known.get(canonical(kind, name)):
            return found
        raise NotFoundError(f"the project has no {kind} {name!r}", suggest(name, known))

    def put(self, kind: Kind, content: Content, name: str | None = None) -> Edits:
        """Adds it, or replaces its namesake. Models, steps and flows carry their own names."""
        name, content = named(kind, content, name)
        former = next((artifact for artifact in self.artifacts(kind) if artifact.name == name), None)
        file = former.file if former and kind not in OPTIONS_FOLDERS else new_file(kind, name, content)
        if not former and self._text(file) is not None:
            raise InputError(f"{file} holds something else", f"Give the {kind} another name.")
        gone = {former.file: None} if former else {}
        return self._with(gone | {file: text_of(content, file, former.text if former else None)})

    def delete(self, kind: Kind, name: str) -> Edits:
        return self._with({self.artifact(kind, name).file: None})

    def add_step(self, flow: str, step_id: str, position: int | None = None) -> Edits:
        """At the end, or as step number `position`. A flow that does not exist is made."""
        known = next((found for found in self.artifacts(Kind.FLOW) if found.name == flow), None)
        data = as_object(known.text, known.file) if known else {"name": flow}
        longer = with_step(data, flow, self.artifact(Kind.STEP, step_id).name, position)
        return self.put(Kind.FLOW, longer, flow) if longer else self._with({})

    def remove_step(self, flow: str, number: int) -> Edits:
        """The step's own file stays."""
        known = self.artifact(Kind.FLOW, flow)
        return self.put(Kind.FLOW, without_step(as_object(known.text, known.file), flow, number), flow)

    def mapping(self, step_id: str, step: MappingStep) -> Edits:
        """Gives a mapping step these settings, in whichever layout it is written."""
        return self._with(mapping_home(self.project, step_id).texts_with(step.data))

    def settings(self, side: Side[Any], entity_type: str, step: str | None = None) -> JsonObject:
        """The type's active options, in the spelling of a step."""
        return self._home(side, entity_type, step).settings()

    def match_step(self, entity_type: str, step: str | None = None) -> MatchStep:
        return MatchStep(self.settings(MATCHING, entity_type, step))

    def merge_step(self, entity_type: str) -> MergeStep:
        return MergeStep(self.settings(MERGING, entity_type))

    def entries(self, part: Part, entity_type: str, step: str | None = None) -> list[Entry]:
        return part.entries_in(self.settings(part.value.side, entity_type, step))

    def vetoes(self, entity_type: str, paths: list[str], step: str | None = None) -> Edits:
        (edited := self.match_step(entity_type, step)).veto(paths)
        return self.setting(MATCHING, entity_type, "vetoes", edited.data.get("vetoes"), step)

    def timestamp(self, entity_type: str, path: str) -> Edits:
        """With no path, a record's time is the one that it was loaded with."""
        edited = self.merge_step(entity_type)
        location = edited.timestamp if path else Location()
        location.path = path
        edited.timestamp = location
        return self.at(self._home(MERGING, entity_type, None), edited.data)

    def options(self, side: Side[Any], entity_type: str, content: Content, step: str | None = None) -> Edits:
        """Replaces the type's active options with these, in any spelling. It gets a step if it has none."""
        home = self._home(side, entity_type, step)
        options = side.read(content, self.project.models, f"the {side.kind}", False)
        if options.entity_type not in (None, home.entity_type):
            problem = f"these {side.kind} are for {options.entity_type}, not {home.entity_type}"
            raise InputError(problem, "Change their targetEntityType.")
        return self.at(home, settings_of(side, options))

    def setting(
        self, side: Side[Any], entity_type: str, key: str, value: Any, step: str | None = None
    ) -> Edits:
        """Sets one key of the active options, such as `vetoes`. None removes it."""
        home = self._home(side, entity_type, step)
        settings = home.settings() | {key: value}
        return self.at(home, {k: v for k, v in settings.items() if k != key or value is not None})

    def triple_merge(
        self,
        entity_type: str,
        at: str | None,
        function: str = "",
        parameters: Mapping[str, Any] | None = None,
    ) -> Edits:
        """Chooses the hook that gives merged triples. With `at` None they are the members' own again."""
        hook = None if at is None else {**(parameters or {}), **filled(function=function, at=at)}
        return self.setting(MERGING, entity_type, "tripleMerge", hook)

    def put_part(
        self,
        part: Part,
        entity_type: str,
        entry: Entry | Mapping[str, Any],
        replacing: str | None = None,
        step: str | None = None,
    ) -> Edits:
        """Adds the entry, or puts it in the place of its namesake or of the one named `replacing`."""
        entry = entry if isinstance(entry, Entry) else part.value.entry(entry)
        if not entry.name:
            raise InputError(f"the {part} has no name", f"Give it a {part.value.name_key}.")
        home = self._home(part.value.side, entity_type, step)
        settings, former = home.settings(), replacing or entry.name
        if former != entry.name and entry.name in (other.name for other in part.entries_in(settings)):
            raise InputError(f"there is a {part} {entry.name!r} already", "Choose another name.")
        if isinstance(entry, Strategy):
            settings = _making_way(MergeStep(settings), entry, former).data
        entries = part.entries_in(settings)
        if replacing or former in (other.name for other in entries):
            entries[_position(part, entries, former)] = entry
        else:
            entries.append(entry)
        return self.at(home, settings | {part.value.key: [each.data for each in entries]})

    def delete_part(self, part: Part, entity_type: str, name: str, step: str | None = None) -> Edits:
        home = self._home(part.value.side, entity_type, step)
        entries = part.entries_in(settings := home.settings())
        del entries[_position(part, entries, name)]
        return self.at(home, settings | {part.value.key: [each.data for each in entries]})

    def at(self, home: Home, settings: JsonObject) -> Edits:
        return self._with({home.file: home.text_with(settings)})

    def _home(self, side: Side[Any], entity_type: str, step: str | None) -> Home:
        project = Project.read(self._folder, self._earlier)  # Faulty options must not pass for absent ones.
        known = entity_type == UNTYPED or project.mastering(entity_type).matching
        return home_of(
            project, side, entity_type if known else find_type(project.models, entity_type).name, step
        )

    def _text(self, file: str) -> str | None:
        return self._earlier[file] if file in self._earlier else stored_text(self._folder, file)

    def _with(self, texts: Mapping[str, str | None]) -> Edits:
        edits = Edits(self._earlier)
        edits.based_on.update({file: self._text(file) for file in texts if file not in edits})
        edits.update(texts)
        return edits


def _position(part: Part, entries: list[Entry], name: str) -> int:
    if name not in (names := [entry.name for entry in entries]):
        raise NotFoundError(f"there is no {part} {name!r}", suggest(name, names))
    return names.index(name)


def _making_way(step: MergeStep, strategy: Strategy, former_name: str) -> MergeStep:
    """What used the strategy follows its new name, and a new default ends the old one."""

    def following(entries: list[Merging]) -> list[Merging]:
        for entry in entries:
            entry.strategy = strategy.name if entry.strategy == former_name else entry.strategy
            entry.default = entry.default and not strategy.default
        return [entry for entry in entries if entry.name or entry.default]

    step.strategies, step.rules = following(step.strategies), following(step.rules)
    step.groups = following(step.groups)
    return step

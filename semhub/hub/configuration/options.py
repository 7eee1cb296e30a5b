"""Where a type's active match or merge options are written, and how to write others in their place."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from semhub.hub.configuration.artifacts import OPTIONS_FOLDERS, Kind
from semhub.hub.configuration.texts import Content, JsonObject, as_object, text_of
from semhub.model.entity_types import UNTYPED, Models
from semhub.model.errors import NotFoundError, suggest
from semhub.model.flows import Step, StepKind
from semhub.model.match_options import MatchOptions
from semhub.model.merge_options import MergeOptions
from semhub.project.mastering import named_options
from semhub.project.match_options import writer as match_writer
from semhub.project.match_options.reader import read_match_options
from semhub.project.merge_options import writer as merge_writer
from semhub.project.merge_options.reader import read_merge_options
from semhub.project.project import Project
from semhub.project.spelling import STEP_KEYS, Spelling, filled, is_xml
from semhub.project.steps import flattened

Options = TypeVar("Options", MatchOptions, MergeOptions)

_OLDER_SPELLING = {"options", "scoring", "merging"}
_LISTS = ("matchRulesets", "thresholds", "mergeRules", "mergeStrategies", "mergeGroups")


@dataclass(frozen=True, slots=True)
class Side(Generic[Options]):
    """Matching or merging."""

    kind: Kind
    step_kind: StepKind
    verb: str
    read: Callable[[Content, Models, str | None, bool], Options]
    write: Callable[[Options, Spelling], str]
    as_step: Callable[[Options], JsonObject]

    @property
    def key(self) -> str:
        return f"{self.verb}Options"


MATCHING = Side(
    Kind.MATCH_OPTIONS,
    StepKind.MATCHING,
    "match",
    read_match_options,
    match_writer.write_match_options,
    match_writer.as_step,
)
MERGING = Side(
    Kind.MERGE_OPTIONS,
    StepKind.MERGING,
    "merge",
    read_merge_options,
    merge_writer.write_merge_options,
    merge_writer.as_step,
)
SIDES: Mapping[Kind, Side[Any]] = {side.kind: side for side in (MATCHING, MERGING)}


@dataclass(frozen=True, slots=True)
class Home:
    """A file of options, a step file, or one step of a flow's file."""

    side: Side[Any]
    project: Project
    entity_type: str
    file: str
    step: Step | None = None

    @property
    def target(self) -> JsonObject:
        return {} if self.entity_type == UNTYPED else {"targetEntityType": self.entity_type}

    def settings(self) -> JsonObject:
        """As written, if that is a step's spelling, so that an edit leaves the rest of the file alone."""
        text = self.project.files.get(self.file)
        if text is None:
            return {}
        held = {} if is_xml(text) else flattened(self._holder(as_object(text, self.file)))
        own = held[self.side.key] if isinstance(held.get(self.side.key), dict) else _without_step(held)
        if own.keys() & _OLDER_SPELLING or not own or any(isinstance(own.get(key), dict) for key in _LISTS):
            source: Content = text
            if self.step:
                source = {k: v for k, v in self.step.options.items() if k != _other_key(self.side)}
            return _without_step(
                self.side.as_step(self.side.read(source, {}, self.file, self.step is not None))
            )
        return dict(own)

    def text_with(self, settings: JsonObject) -> str:
        text = self.project.files.get(self.file)
        if text is None:
            return text_of(self._new_step() | settings, self.file)
        if is_xml(text):
            options = self.side.read(settings | self.target, self.project.models, self.file, False)
            return self.side.write(options, Spelling.XML)
        whole = as_object(text, self.file)
        holder = self._holder(whole)
        held = flattened(holder) if holder.get("options") else dict(holder)
        holder.clear()
        if self.step and (self.step.kind is StepKind.MASTERING or isinstance(held.get(self.side.key), dict)):
            holder.update(held | {self.side.key: settings})
        else:
            kept = {key: value for key, value in held.items() if key in settings or _is_of_step(key, value)}
            holder.update(kept | settings)
        return text_of(whole, self.file, text)

    def _holder(self, whole: JsonObject) -> JsonObject:
        numbers = _inline_numbers(self.project, self.step).get(self.file) if self.step else None
        return _entry(whole, numbers[0]) if numbers else whole

    def _new_step(self) -> JsonObject:
        selects = self.side is MATCHING and self.target
        return filled(
            name=f"{self.side.verb}-{self.entity_type}",
            stepDefinitionType=self.side.step_kind.value,
            **self.target,
            sourceQuery=selects and f"cts.collectionQuery(['{self.entity_type}'])",
        )


def home_of(
    project: Project, side: Side[Any], entity_type: str, step_name: str | None = None, in_step: bool = False
) -> Home:
    """With `in_step`, the step itself even where it names a file of options, which then stays as it is."""
    mastering = project.mastering(entity_type)
    names = list(mastering.matching) if side is MATCHING else list(filter(None, [mastering.merging_step]))
    if step_name and step_name not in names:
        raise NotFoundError(
            f"{entity_type} has no {side.step_kind} step {step_name!r}", suggest(step_name, names)
        )
    wanted, kinds = step_name or next(iter(names), None), (side.step_kind, StepKind.MASTERING)
    step = next((each for each in project.steps.values() if each.name == wanted and each.kind in kinds), None)
    name = step.options.get(side.key) if step else wanted
    if isinstance(name, str) and not in_step:
        return Home(
            side, project, entity_type, named_options(project.files, OPTIONS_FOLDERS[side.kind])[name]
        )
    file = step.file if step else f"steps/{side.step_kind}/{side.verb}-{entity_type}.step.json"
    return Home(side, project, entity_type, file, step)


def holders_of(project: Project, step: Step, whole_of: Callable[[str], JsonObject]) -> list[JsonObject]:
    """The objects that define a step: its file, or else each copy of it in a flow. `whole_of` reads a file."""
    inline = _inline_numbers(project, step)
    entries = [_entry(whole_of(file), number) for file, numbers in inline.items() for number in numbers]
    return entries or [whole_of(step.file)]


def _inline_numbers(project: Project, step: Step) -> dict[str, list[int]]:
    """By the file of each flow, its numbers for the step, where it holds the step itself."""
    return {
        flow.file: [
            number for number, own in flow.steps.items() if (own.id, own.file) == (step.id, flow.file)
        ]
        for flow in project.flows.values()
    }


def _entry(flow: JsonObject, number: int) -> JsonObject:
    listed: dict[str, JsonObject] = flow["steps"]
    return next(entry for key, entry in listed.items() if int(key) == number)


def settings_of(side: Side[Options], options: Options) -> JsonObject:
    settings = _without_step(side.as_step(replace(options, entity_type=None)))
    if isinstance(options, MergeOptions):
        settings.pop("matchOptions", None)  # In a step it would name options of the step's own.
        settings |= filled(stepCollections=list(options.step_collections))
    return settings


def _other_key(side: Side[Any]) -> str:
    return MERGING.key if side is MATCHING else MATCHING.key


def _is_of_step(key: str, value: object) -> bool:
    return key in STEP_KEYS and not (key == "collections" and isinstance(value, dict))


def _without_step(held: Mapping[str, Any]) -> JsonObject:
    return {key: value for key, value in held.items() if not _is_of_step(key, value)}

"""Which match and merge options each entity type is mastered by."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import TypeVar

from semhub.model.entity_types import UNTYPED, Models
from semhub.model.errors import ConfigError, Faults, is_misspelt, suggest
from semhub.model.flows import Options, Step, StepKind
from semhub.model.match_options import MatchOptions
from semhub.model.merge_options import MergeOptions
from semhub.project.files import Files
from semhub.project.match_options.reader import OPTION_KEYS, read_match_options
from semhub.project.merge_options.reader import MERGE_KEYS, read_merge_options
from semhub.project.spelling import STEP_KEYS, open_options

MATCH_OPTIONS, MERGE_OPTIONS = "match-options", "merge-options"

Read = TypeVar("Read", MatchOptions, MergeOptions)

_OPTION_KEYS = frozenset({*OPTION_KEYS, *MERGE_KEYS})


@dataclass(frozen=True, slots=True)
class Mastering:
    matching: Mapping[str, MatchOptions] = field(default_factory=dict)
    """By step name."""
    merging: MergeOptions = field(default_factory=MergeOptions)
    merging_step: str | None = field(default=None, compare=False)
    overruled: tuple[str, ...] = field(default=(), compare=False)
    """Merging steps with other options than the first, whose options are the type's."""


def named_options(files: Files, folder: str) -> dict[str, str]:
    """The file of each name."""
    paths = [PurePosixPath(file) for file in files.below(folder)]
    return {path.stem: str(path) for path in reversed(paths) if len(path.parts) == 2}


def unread_settings(step: Step) -> list[str]:
    """A matching or merging step may carry settings for other tools. One that is a slip is not among them."""
    unknown = [key for key in step.layers[-1] if key not in _OPTION_KEYS and key not in STEP_KEYS]
    return [key for key in unknown if not is_misspelt(key, _OPTION_KEYS)]


def read_mastering(
    steps: Iterable[Step], files: Files, models: Models, faults: Faults
) -> dict[str, Mastering]:
    """Options named like a type, or paired with its merge options, stand in for a step that it lacks."""
    matching: dict[str, dict[str, MatchOptions]] = {}
    merging: dict[str, dict[str, MergeOptions]] = {}
    for step in steps:
        with faults.gathering(), step.placing_faults():
            if step.kind.matches:
                match = _of_step(step, "matchOptions", MATCH_OPTIONS, read_match_options, files, models)
                matching.setdefault(match.entity_type or UNTYPED, {})[step.name] = match
        with faults.gathering(), step.placing_faults():
            if step.kind.merges:
                merge = _of_step(step, "mergeOptions", MERGE_OPTIONS, read_merge_options, files, models)
                merging.setdefault(merge.entity_type or UNTYPED, {})[step.name] = merge
    for name in models if not faults.found else ():
        target = {"targetEntityType": name}
        with faults.gathering():
            if name not in merging and (file := named_options(files, MERGE_OPTIONS).get(name)):
                merging[name] = {name: _of_file(file, target, read_merge_options, files, models)}
        paired = [options.match_options or "" for options in merging.get(name, {}).values()]
        named = named_options(files, MATCH_OPTIONS)
        with faults.gathering():
            if name not in matching and (file := next(filter(None, map(named.get, (name, *paired))), None)):
                matching[name] = {name: _of_file(file, target, read_match_options, files, models)}
    return {name: _mastering(matching.get(name, {}), merging.get(name, {})) for name in matching | merging}


def _mastering(matching: Mapping[str, MatchOptions], merging: Mapping[str, MergeOptions]) -> Mastering:
    if not merging:
        return Mastering(matching)
    step, options = next(iter(merging.items()))
    same = replace(options, step_collections=())
    overruled = tuple(name for name, other in merging.items() if replace(other, step_collections=()) != same)
    return Mastering(matching, options, step, overruled)


def _of_step(
    step: Step, key: str, folder: str, read: Callable[..., Read], files: Files, models: Models
) -> Read:
    if not isinstance(name := step.options.get(key), str):
        unread = {*unread_settings(step), "matchOptions", "mergeOptions"} - {key}
        if (
            step.kind is StepKind.MASTERING
        ):  # It holds both kinds of options, and each reader refuses the other.
            unread |= _OPTION_KEYS.difference(OPTION_KEYS if key == "matchOptions" else MERGE_KEYS)
        own = {k: value for k, value in step.layers[-1].items() if k not in unread}
        if step.entity_type:
            own["targetEntityType"] = step.entity_type
        return read(own, models, step.file, True)
    named = named_options(files, folder)
    if name.lstrip().startswith(("<", "{")):
        fix = f"Save it in {folder}/, and give that file's name without its extension."
        raise ConfigError("this is the text of some options, not a name", fix, step.file, key)
    if name not in named:
        raise ConfigError(f"there is no {folder}/{name}.json or .xml", suggest(name, named), step.file, key)
    around: dict[str, object] = {"additionalCollections": list(step.collections)}
    if step.entity_type:
        around["targetEntityType"] = step.entity_type
    return _of_file(named[name], around, read, files, models)


def _of_file(file: str, around: Options, read: Callable[..., Read], files: Files, models: Models) -> Read:
    """A file of options means the same whether a step, a call or `dedupe` names it."""
    return read({**open_options(files[file], file).data, **around}, models, file, False)

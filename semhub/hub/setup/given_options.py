"""Match options that the user has written, or had learned by `dedupe`, brought into a project."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from semhub.hub.dedupe.matching import options_text, resources_beside
from semhub.hub.setup.lessons import Model
from semhub.matching.learned.statistics import read_statistics
from semhub.model.columns import find_header
from semhub.model.learned import LearnedField
from semhub.model.match_options import Field, Locator
from semhub.project.match_options.reader import read_match_options
from semhub.project.resources import REFERENCE_DATA


def given_model(file: Path, entity_type: str, names: Mapping[str, str]) -> tuple[Model, dict[str, bytes]]:
    """`names` has the property of each header. With the model come the hooks and reference files that it reads."""
    options, resources = read_match_options(options_text(file), {}, file), resources_beside(file)
    options = replace(_renamed(options, names), entity_type=entity_type)
    needed = {
        str(PurePosixPath(REFERENCE_DATA, uri.lstrip("/"))): content
        for uri in options.resource_uris()
        if ".." not in PurePosixPath(uri).parts and (content := resources.read(uri))
    }
    hooks = [hook for hook, _ in options.hooks()] + [
        each.hook for each in options.linking.thresholds if each.hook
    ]
    needed |= {
        str(h.file): module.read_bytes() for h in hooks if (module := resources.module_file(h)).is_file()
    }
    if not options.learned or not (named := options.learned.statistics):
        return Model(options, {}), needed
    if content := resources.read(named):
        return Model.of(options, read_statistics(content, named)), needed
    note = f"{named} is not beside {file}, so rare and common values count alike."
    return Model(replace(options, learned=replace(options.learned, statistics=None)), {}, (note,)), needed


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    def renamed(header: str) -> str:
        return names.get(find_header(header, names) or "", header)

    if isinstance(value, LearnedField):
        return replace(value, property=renamed(value.property))
    if isinstance(value, Field) and value.locator in (Locator.PROPERTY, Locator.NAME):
        path = renamed(value.path)
        return replace(value, path=path, name=path if value.name == value.path else value.name)
    if isinstance(value, tuple):
        return tuple(_renamed(member, names) for member in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{part.name: _renamed(getattr(value, part.name), names) for part in fields(value)}
        )
    return value

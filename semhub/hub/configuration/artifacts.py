"""The kinds of file that configure a project, what each is called, and where a new one goes."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

from semhub.hub.configuration.texts import Content, as_object, holds_xml
from semhub.model.errors import ConfigError, InputError, SemhubError
from semhub.model.match_options import Synonym
from semhub.project.files import FOLDERS, MAX_FILE_BYTES, Files
from semhub.project.mastering import MATCH_OPTIONS, MERGE_OPTIONS, named_options
from semhub.project.project import Project
from semhub.project.resources import REFERENCE_DATA, inside
from semhub.project.sections import Section
from semhub.project.spelling import open_options

_NAME = re.compile(r"\w[\w .()+@-]{0,119}(?<![ .])")
_XML_ROOT = re.compile(r"(?:<\?.*?\?>|<!--.*?-->|\s)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)


class Kind(StrEnum):
    MODEL = "model"
    STEP = "step"
    FLOW = "flow"
    MATCH_OPTIONS = "match options"
    MERGE_OPTIONS = "merge options"
    THESAURUS = "thesaurus"
    DICTIONARY = "dictionary"
    TEMPLATE = "template"


VOCABULARIES = (Kind.THESAURUS, Kind.DICTIONARY)
OPTIONS_FOLDERS = {Kind.MATCH_OPTIONS: MATCH_OPTIONS, Kind.MERGE_OPTIONS: MERGE_OPTIONS}
_SELF_NAMING = {Kind.MODEL: "entities", Kind.STEP: "steps", Kind.FLOW: "flows"}


@dataclass(frozen=True, slots=True)
class Artifact:
    kind: Kind
    name: str
    """A step's is its id, such as `map-crm-mapping`. A thesaurus, a dictionary and a template have a URI."""
    file: str
    text: str


def artifacts_in(folder: Path, files: Files, kind: Kind) -> list[Artifact]:
    return [Artifact(kind, *found) for found in sorted(_found(folder, files, kind))]


def _found(folder: Path, files: Files, kind: Kind) -> Iterator[tuple[str, str, str]]:
    if kind in _SELF_NAMING:
        for file, text in files.below(_SELF_NAMING[kind]).items():
            name = PurePosixPath(file).name.partition(".")[0]
            with suppress(SemhubError):  # A broken file is listed too, so that it can be mended.
                name = own_name(kind, open_options(text, file), name)
            yield name, file, text
    elif kind in OPTIONS_FOLDERS:
        for name, file in named_options(files, OPTIONS_FOLDERS[kind]).items():
            if vocabulary_kind(files[file]) is None:
                yield name, file, files[file]
    elif kind is Kind.TEMPLATE:
        yield from ((f"/{file}", file, text) for file, text in files.below("tde").items())
    else:
        for top, texts in ((MATCH_OPTIONS, files), (REFERENCE_DATA, Files(_reference_data(folder) | files))):
            for file, text in texts.below(top).items():
                if vocabulary_kind(text) is kind:
                    yield file.removeprefix(top), file, text


def own_name(kind: Kind, section: Section, default: str = "") -> str:
    if kind is Kind.MODEL:
        return section.section("info").text("title", default=default)
    name = section.text("name", default=default)
    if kind is Kind.FLOW:
        return name
    folder = PurePosixPath(str(section.file)).parent.name
    return f"{name}-{section.text('stepDefinitionType', default=folder).lower()}"


def vocabulary_kind(text: str) -> Kind | None:
    """Reference data may be anything, personal data too, so only these two kinds are shown or replaced."""
    if root := _XML_ROOT.match(text):
        return Kind(root[1]) if root[1] in VOCABULARIES else None
    with suppress(SemhubError):
        if '"words"' in text and "words" in open_options(text, None).data:
            return Kind.DICTIONARY
    return None


def _reference_data(folder: Path) -> dict[str, str]:
    paths = (path for path in (folder / REFERENCE_DATA).rglob("*") if path.suffix in (".xml", ".json"))
    files = (path.relative_to(folder).as_posix() for path in paths)
    return {file: text for file in files if (text := stored_text(folder, file))}


def stored_text(folder: Path, file: str) -> str | None:
    path = inside(folder, file)
    if path is None or not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        return None
    return path.read_bytes().decode("utf-8-sig", errors="replace")


def named(kind: Kind, content: Content, name: str | None) -> tuple[str, Content]:
    """The name to save under, and the content with that name in it, if its kind carries one."""
    if kind not in _SELF_NAMING:
        if not name:
            raise InputError(f"no name is given for the {kind}", "Give one.")
        return canonical(kind, name), content
    data: dict[str, Any] = as_object(content, f"the {kind}")
    if name and kind is not Kind.MODEL and not data.get("name"):
        suffix = f"-{data.get('stepDefinitionType')}".lower() if kind is Kind.STEP else ""
        content = data = {"name": name.removesuffix(suffix), **{k: v for k, v in data.items() if k != "name"}}
    section = open_options(data, f"the {kind}")
    if kind is Kind.MODEL:
        section.section("info").require("title")
    else:
        section.require("name")
        if kind is Kind.STEP:
            section.require("stepDefinitionType")
    own = own_name(kind, section)
    section.faults.raise_any()
    if name and name not in (own, section.text("name")):
        raise ConfigError(f"the {kind} calls itself {own!r}, not {name!r}", "Give it one name.")
    return own, content


def canonical(kind: Kind, name: str) -> str:
    if kind is Kind.TEMPLATE:
        return f"/tde/{name.removeprefix('/').removeprefix('tde/')}"
    return f"/{name.removeprefix('/')}" if kind in VOCABULARIES else name


def new_file(kind: Kind, name: str, content: Content) -> str:
    ending = ".xml" if holds_xml(content) else ".json"
    if kind is Kind.TEMPLATE:
        return name[1:]
    if kind in VOCABULARIES:
        return REFERENCE_DATA + name
    if not _NAME.fullmatch(name):
        fix = "Use up to 120 letters, digits, spaces, dots, _ and -."
        raise InputError(f"{name!r:.130} cannot name the {kind}", fix)
    if kind is Kind.STEP:
        step, _, step_kind = name.rpartition("-")
        return f"steps/{step_kind}/{step}.step.json"
    if kind in OPTIONS_FOLDERS:
        return f"{OPTIONS_FOLDERS[kind]}/{name}{ending}"
    return f"entities/{name}.entity.json" if kind is Kind.MODEL else f"flows/{name}.flow.json"


_WRITABLE: Mapping[str, tuple[str, ...]] = {**FOLDERS, REFERENCE_DATA: (".xml", ".json")}


def require_writable(folder: Path, file: str) -> None:
    """Only configuration can be saved: never code, data, or anything that a link leads to elsewhere."""
    top = next((top for top in _WRITABLE if file.startswith(f"{top}/")), None)
    if top is None:
        raise InputError(f"{file!r:.200} is no configuration file", f"Save below {', '.join(_WRITABLE)}.")
    parts = file.split("/")
    if not all(map(_NAME.fullmatch, parts)) or len(parts) > 16 or inside(folder, file) != folder / file:
        raise InputError(f"{file!r:.200} is no plain path in the project", "Use letters, digits, _ and -.")
    if not file.lower().endswith(_WRITABLE[top]):
        raise InputError(f"{file} would never be read", f"End it in {' or '.join(_WRITABLE[top])}.")


def require_readable(project: Project, file: str, text: str | None) -> None:
    """A thesaurus or a dictionary is otherwise first read when a rule names it."""
    from semhub.matching.rules.vocabulary import read_dictionary, read_thesaurus

    kind, uri = vocabulary_kind(text or ""), file.removeprefix(REFERENCE_DATA).removeprefix(MATCH_OPTIONS)
    if kind is Kind.THESAURUS:
        read_thesaurus(Synonym(uri), project.resources)
    elif kind is Kind.DICTIONARY:
        read_dictionary(uri, project.resources)

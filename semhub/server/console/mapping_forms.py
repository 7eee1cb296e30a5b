"""A mapping step as the sections of a form, and the form as a step again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from semhub.hub.configuration.options import Settings
from semhub.model.entity_types import Definition, EntityType, Models, Property
from semhub.project.models import find_type
from semhub.project.spelling import filled
from semhub.server.console.editing import updated
from semhub.server.console.fields import Fields
from semhub.server.console.values import is_on

_RELATED = "relatedEntityMappings"
_ATTACH = "attachSourceDocument"


@dataclass(frozen=True, slots=True)
class Expression:
    path: str
    """Such as `lines/price`."""
    target: Property
    text: str


@dataclass(frozen=True, slots=True)
class Section:
    """The mapping to one entity type. Its fields' names start with its key."""

    key: str
    model: EntityType
    written: Settings
    relation: str = ""
    """The foreign key by which it is offered. Blank for the main entity."""
    is_mapped: bool = True

    def expressions(self) -> Iterator[Expression]:
        return self._expressions(self.model.root, self.written, "", ())

    def read(self, fields: Fields) -> Settings:
        return updated(
            self.written,
            expressionContext=fields.text(f"{self.key} context"),
            uriExpression=fields.text(f"{self.key} uri"),
        ) | {"properties": self._read(fields, self.model.root, self.written, "")}

    def _expressions(
        self, definition: Definition, holder: Settings, above: str, entered: tuple[str, ...]
    ) -> Iterator[Expression]:
        for name, target in definition.properties.items():
            entry = _entry(holder, name)
            yield Expression(above + name, target, str(entry.get("sourcedFrom") or ""))
            if target.structure and (target.structure not in entered or entry.get("properties")):
                inner = self.model.definitions[target.structure]
                yield from self._expressions(inner, entry, f"{above}{name}/", (*entered, target.structure))

    def _read(self, fields: Fields, definition: Definition, holder: Settings, above: str) -> Settings:
        properties = dict(holder.get("properties") or {})
        for name, target in definition.properties.items():
            if (field := f"{self.key}/{above}{name}") not in fields:
                continue
            entry, text = _entry(holder, name), fields.text(field)
            if target.structure:
                inner = self._read(fields, self.model.definitions[target.structure], entry, f"{above}{name}/")
                entry, text = entry | {"properties": inner}, text or ("." if inner else "")
            if text:
                properties[name] = entry | {"sourcedFrom": text}
            elif entry.get("sourcedFrom"):
                del properties[name]
        return properties


def _entry(holder: Mapping[str, Any], name: str) -> Settings:
    entry = (holder.get("properties") or {}).get(name) or {}
    return {"sourcedFrom": entry} if isinstance(entry, str) else dict(entry)


def sections_of(step: Settings, models: Models) -> list[Section]:
    """The main entity, the related ones that are mapped, and those that a foreign key to any of them offers."""
    written = [step, *(step.get(_RELATED) or ())]
    mapped = [
        find_type(models, str(each.get("targetEntityType") or each.get("targetEntity"))) for each in written
    ]
    names = {model.name for model in mapped}
    relations: dict[str, str] = {}
    for model in models.values():
        for path, key in model.foreign_keys().items():
            for near, far in ((key.entity_type, model.name), (model.name, key.entity_type)):
                if near in names:
                    relations.setdefault(far, f"{model.name}.{path} → {key.entity_type}.{key.join_property}")
    sections = [
        Section(str(n), model, each, relations.get(model.name, "no foreign key") if n else "")
        for n, (model, each) in enumerate(zip(mapped, written, strict=True))
    ]
    for name in sorted(relations.keys() - names):
        blank = {"targetEntityType": models[name].iri, "collections": [name]}
        sections.append(Section(f"new-{name}", models[name], blank, relations[name], is_mapped=False))
    return sections


def chosen_sections(sections: list[Section], fields: Fields) -> list[Section]:
    return [sections[0], *(section for section in sections[1:] if fields.flag(f"{section.key} on"))]


def step_from(chosen: list[Section], fields: Fields) -> Settings:
    main, *related = (section.read(fields) for section in chosen)
    step = updated(main, **{_RELATED: related}) | filled(sourceQuery=fields.text("sourceQuery"))
    # Written out even when it is off, since an inline step attaches by default.
    attach = fields.flag("attach")
    return step if attach == is_on(step.get(_ATTACH)) else step | {_ATTACH: attach}

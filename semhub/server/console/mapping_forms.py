"""A mapping step as the sections of a form, and the form as a step again."""

from collections.abc import Iterator
from dataclasses import dataclass

from semhub.hub.configuration.entries import EntityMapping, Mapped, MappingStep
from semhub.model.entity_types import Definition, EntityType, Models, Property
from semhub.project.models import find_type
from semhub.server.console.fields import Fields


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
    written: EntityMapping
    relation: str = ""
    """The foreign key by which it is offered. Blank for the main entity."""
    is_mapped: bool = True

    def expressions(self) -> Iterator[Expression]:
        return self._expressions(self.model.root, self.written, "", ())

    def fill(self, fields: Fields) -> None:
        self.written.context = fields.text(f"{self.key} context")
        self.written.uri = fields.text(f"{self.key} uri")
        self._fill(fields, self.model.root, self.written, "")

    def _expressions(
        self, definition: Definition, holder: Mapped, above: str, entered: tuple[str, ...]
    ) -> Iterator[Expression]:
        for name, target in definition.properties.items():
            mapped = holder.inner(name)
            yield Expression(above + name, target, mapped.expression)
            if target.structure and (target.structure not in entered or mapped.names):
                inner = self.model.definitions[target.structure]
                yield from self._expressions(inner, mapped, f"{above}{name}/", (*entered, target.structure))

    def _fill(self, fields: Fields, definition: Definition, holder: Mapped, above: str) -> None:
        for name, target in definition.properties.items():
            if (field := f"{self.key}/{above}{name}") in fields:
                mapped = holder.inner(name)
                if target.structure:
                    self._fill(fields, self.model.definitions[target.structure], mapped, f"{above}{name}/")
                mapped.expression = fields.text(field, "." if mapped.names else "")
                holder.put_inner(name, mapped)


def sections_of(step: MappingStep, models: Models) -> list[Section]:
    """The main entity, the related ones that are mapped, and those that a foreign key to any of them offers."""
    written = [step, *step.related]
    mapped = [find_type(models, each.target) for each in written]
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
        blank = EntityMapping()
        blank.target, blank.collections = models[name].iri, [name]
        sections.append(Section(f"new-{name}", models[name], blank, relations[name], is_mapped=False))
    return sections


def fill_step(step: MappingStep, models: Models, fields: Fields) -> list[Section]:
    """Gives the sections that the form maps."""
    main, *others = sections_of(step, models)
    chosen = [main, *(section for section in others if fields.flag(f"{section.key} on"))]
    for section in chosen:
        section.fill(fields)
    step.related = [section.written for section in chosen[1:]]
    step.source_query, step.attaches = fields.text("sourceQuery", step.source_query), fields.flag("attach")
    return chosen

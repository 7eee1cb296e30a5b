"""Evaluates a mapping on one document."""

from collections.abc import Iterator, Sequence
from typing import Any

from semhub.mapping.plan import EntityPlan, PropertyPlan
from semhub.model.documents import Format
from semhub.model.entity_types import Definition, EntityType
from semhub.model.errors import LimitError, SemhubError
from semhub.model.mapping import MappingSpec
from semhub.paths.datatypes import cast_text, is_text, json_value
from semhub.paths.functions import context_nodes
from semhub.paths.nodes import Item, Node, envelope_part, text_of
from semhub.paths.parsing import Numeral
from semhub.paths.path import ExpressionError, Variables

_SHOWN = 80


def source_root(document: Node, spec: MappingSpec) -> Node:
    """What `/` stands for."""
    instance = None if spec.entire_record else envelope_part(document, "instance")
    return instance.as_root() if instance else document


def contexts(entity: EntityPlan, source: Node, variables: Variables) -> list[Node]:
    return context_nodes(entity.context.select(source, variables), source)


def instance(plans: Sequence[PropertyPlan], node: Node, variables: Variables) -> dict[str, Any]:
    """Typed by the model, with no type wrappers and nothing empty."""
    found = {}
    for plan in plans:
        try:
            values = property_values(plan, node, variables)
        except LimitError:
            raise
        except SemhubError as error:
            raise placed(error, plan.dotted) from None
        if values:
            found[plan.target.name] = values if plan.target.many else values[0]
    return found


def property_values(plan: PropertyPlan, node: Node, variables: Variables) -> list[Any]:
    items, target = plan.path.select(node, variables), plan.target
    values: list[Any]
    if target.structure:
        members = (instance(plan.properties, each, variables) for each in context_nodes(items, node))
        values = [member for member in members if member]
    elif is_text(target.datatype):
        values = [str(text) for item in items if (text := text_of(item))]
    else:
        values = [_cast(item, text, target.datatype) for item in items if (text := text_of(item)).strip()]
    if len(values) > 1 and not target.many and any(value != values[0] for value in values):
        fix = "Pick one with [1] or head(), or make the property an array."
        raise ExpressionError(f"`{plan.path.text}` gives {len(values)} values", fix, kind="several-values")
    return values


def instance_uri(entity: EntityPlan, node: Node, variables: Variables, format_: Format) -> str:
    uris = [text_of(item) for item in entity.uri.select(node, variables)]
    if len(uris) != 1 or not uris[0].strip():
        problem = f"`{entity.uri.text}` gives {len(uris) if uris[1:] else 'no'} URIs"
        kind = "several-values" if uris[1:] else "empty-uri"
        raise ExpressionError(f"{problem} for a {entity.entity_type.name}", "It must give one.", kind=kind)
    uri = str(uris[0])
    if uri.endswith(format_):
        return uri
    return f"{uri.rpartition('.')[0] if uri.endswith(('.json', '.xml')) else uri}.{format_}"


def missing_properties(
    found: dict[str, Any], definition: Definition, entity_type: EntityType, above: str = ""
) -> Iterator[str]:
    """The dotted path of each required property that has no value."""
    for name, step in definition.properties.items():
        if name not in found:
            yield from [above + name] if step.required else []
        elif step.structure:
            for member in found[name] if step.many else [found[name]]:
                inner = entity_type.definitions[step.structure]
                yield from missing_properties(member, inner, entity_type, f"{above}{name}.")


def placed(error: SemhubError, place: str) -> ExpressionError:
    """The error with its kind, and with the innermost property in which it arose."""
    if isinstance(error, ExpressionError):
        return error if error.place else error.at(None, place)
    return ExpressionError(str(error), "", None, place, "custom-function")


def _cast(item: Item, text: str, datatype: str | None) -> Any:
    canonical = cast_text(text, datatype) or cast_text(_respelled(item, text, datatype), datatype)
    if canonical is None:
        shown = text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."
        fix = "Read it with parseDate or parseDateTime." if datatype in ("date", "dateTime") else ""
        raise ExpressionError(f"{shown!r} is not a valid {datatype}", fix, kind="type-mismatch")
    return json_value(canonical, datatype)


def _respelled(item: Item, text: str, datatype: str | None) -> str:
    """A typed value casts by what it means, where text casts only by how it is spelled."""
    if isinstance(number := getattr(item, "value", None), Numeral):
        return text_of(float(number))
    source = None if isinstance(item, Node) else getattr(item, "name", None)
    if (source, datatype) == ("dateTime", "date"):
        return text.partition("T")[0]
    return f"{text[:10]}T00:00:00{text[10:]}" if (source, datatype) == ("date", "dateTime") else text

"""What is done to an instance once its values are chosen: pins, the served form, and its lineage."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from semhub.merging.entries import Entry, by_name, from_python
from semhub.merging.rulebook import Rulebook
from semhub.merging.structures import inside, typed, with_children, wrapper_of
from semhub.model.entity_types import Definition, Property


def with_pins(root: Entry, pins: Mapping[str, Any], owner: Definition | None, rulebook: Rulebook) -> Entry:
    """Shorter paths go first, so that a pinned `home.city` holds within a pinned `home`."""
    for path in sorted(pins, key=lambda dotted: dotted.count(".")):
        root = _pinned(root, path, pins[path], owner, rulebook)
    return root


def _pinned(holder: Entry, path: str, value: Any, owner: Definition | None, rulebook: Rulebook) -> Entry:
    known = path in owner.properties if owner else holder.child(path)
    name, _, rest = (path, "", "") if known else path.partition(".")
    if owner and name not in owner.properties:
        return holder  # The model has lost the property since it was pinned.
    modelled = owner.properties[name] if owner else None
    old = holder.all(name)
    namespace = old[0].namespace if old else (owner and owner.namespace) or ""
    if not rest:
        entries = [] if value is None else from_python(name, value)
        holder = holder.replacing(
            name, [_modelled(e._replace(namespace=namespace, credit=()), modelled, rulebook) for e in entries]
        )
        return _in_model_order(holder, owner) if owner and not old else holder
    if not old and value is None:
        return holder
    first, *others = old or [_modelled(Entry(name, None, (), namespace=namespace), modelled, rulebook)]
    structure = rulebook.structure_of(modelled)
    edited = first.edited(wrapper_of(first, modelled), lambda e: _pinned(e, rest, value, structure, rulebook))
    return holder.replacing(name, [edited, *others])


def _in_model_order(holder: Entry, owner: Definition) -> Entry:
    places = {name: place for place, name in enumerate(owner.properties)}
    children = sorted(holder.children or (), key=lambda child: places.get(child.name, len(places)))
    return holder._replace(children=tuple(children))


def _modelled(entry: Entry, modelled: Property | None, rulebook: Rulebook) -> Entry:
    """The entry with the types, type wrappers and namespaces that the model gives it."""
    if modelled is None:
        return entry
    entry = entry._replace(listed=modelled.many)
    structure = rulebook.structure_of(modelled)
    if structure is None or entry.children is None:
        return entry._replace(value=typed(entry.text, modelled)) if entry.text else entry
    namespace = structure.namespace or ""
    children = tuple(
        _modelled(child._replace(namespace=namespace), structure.properties[child.name], rulebook)
        for child in inside(entry, modelled).children or ()
        if child.name in structure.properties
    )
    return entry._replace(children=(Entry(structure.name, None, children, namespace=namespace),))


def served(holder: Entry, owner: Definition, rulebook: Rulebook) -> tuple[Entry, ...]:
    """The holder's children, with only the top value of each single property."""
    children = []
    for name, entries in by_name(holder.children or ()).items():
        modelled = owner.properties.get(name)
        if modelled and not modelled.many and (len(entries) > 1 or entries[0].listed):
            entries = [entries[0]._replace(listed=False)]
        if structure := rulebook.structure_of(modelled):
            entries = [
                with_children(e, wrapper_of(e, modelled), served(inside(e, modelled), structure, rulebook))
                if e.children
                else e
                for e in entries
            ]
        children += entries
    return tuple(children)


def leaves(
    holder: Entry, owner: Definition | None, rulebook: Rulebook, credit: tuple[int, ...], above: str = ""
) -> Iterator[tuple[str, Entry]]:
    """Each scalar by its dotted path, with the credit of its parents if it has none of its own."""
    for entry in holder.children or ():
        modelled = owner.properties.get(entry.name) if owner else None
        own = credit if entry.credit is None else entry.credit
        if entry.children is None:
            yield above + entry.name, entry._replace(credit=own)
        else:
            structure = rulebook.structure_of(modelled)
            yield from leaves(inside(entry, modelled), structure, rulebook, own, f"{above}{entry.name}.")

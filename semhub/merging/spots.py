"""Rules on paths: finds the values that a path leads to, and writes the survivors back at that spot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from semhub.merging.entries import Entry, Offer, from_json, from_node
from semhub.merging.envelopes import fused
from semhub.paths.nodes import Node
from semhub.paths.path import Path


@dataclass(frozen=True, slots=True)
class Spot:
    part: str
    """`headers` or `instance`."""
    parents: tuple[Entry, ...]
    """Empty copies of what lies between that part and the values."""
    name: str
    offers: list[Offer]


def find_spot(path: Path, documents: Mapping[int, Node], whole_arrays: bool) -> Spot | None:
    """What the path selects in each member. The spot is where its first value is."""
    offers: list[Offer] = []
    chain: list[Node] = []
    for member, document in documents.items():
        nodes = [n for n in path.select(document) if isinstance(n, Node) and _is_mergeable(_chain(n))]
        chain = chain or (_chain(nodes[0]) if nodes else [])
        entries = [from_node(node)._replace(name=chain[-1].name) for node in nodes]
        if whole_arrays and entries and entries[0].listed and entries[0].element is None:
            entries = [Entry(chain[-1].name, [node.value for node in nodes], listed=True)]
        offers += [(member, entry) for entry in entries]
    if not offers:
        return None
    parents = tuple(from_node(node)._replace(value=None, children=()) for node in chain[2:-1])
    return Spot(chain[1].name, parents, chain[-1].name, offers)


def in_instance(
    holder: Entry, parents: Sequence[Entry], name: str, values: list[Entry], create: bool
) -> Entry:
    """Overwrites the spot in the winning value of each parent."""
    if not parents:
        return holder.replacing(name, values) if create or holder.child(name) else holder
    first, *others = holder.all(parents[0].name) or [parents[0]]
    if first is parents[0] and not create:
        return holder
    return holder.replacing(first.name, [in_instance(first, parents[1:], name, values, create), *others])


def in_headers(holder: Entry, parents: Sequence[Entry], name: str, values: list[Entry]) -> Entry:
    """Every member's headers are kept, so their parents are first joined to leave only one such spot."""
    if not parents:
        return holder.replacing(name, values)
    found = holder.all(parents[0].name)
    joined = fused([entry for entry in found if entry.children] or [parents[0]])
    scalars = [entry for entry in found if not entry.children]
    return holder.replacing(joined.name, [in_headers(joined, parents[1:], name, values), *scalars])


def split_arrays(values: Sequence[Entry]) -> list[Entry]:
    """Arrays that were ranked whole, as their items again."""
    return [
        item._replace(credit=value.credit)
        for value in values
        for item in (from_json(value.name, value.value) if isinstance(value.value, list) else [value])
    ]


def _chain(node: Node) -> list[Node]:
    return [*_chain(node.parent), node] if node.parent else []


def _is_mergeable(chain: list[Node]) -> bool:
    is_property = len(chain) > 2 and type(chain[-1]) is type(chain[0])  # Not an attribute or a text node.
    return is_property and chain[0].name == "envelope" and chain[1].name in ("headers", "instance")

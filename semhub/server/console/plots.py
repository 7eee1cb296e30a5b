"""The geometry of plots and diagrams. Templates draw it as SVG."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations

from semhub.hub.entities.explanations import Link
from semhub.model.decisions import Bundle, Same
from semhub.model.entity_types import EntityType, Models, Property


@dataclass(frozen=True, slots=True)
class Scale:
    """From values to percentages of a plot's width."""

    low: float
    high: float

    def at(self, value: float) -> str:
        return self.between(self.low, value)

    def between(self, one: float, other: float) -> str:
        return f"{abs(other - one) / ((self.high - self.low) or 1):.2%}"


def scale(values: Iterable[float], margin: float = 0.0) -> Scale:
    """It always holds zero."""
    low, *_, high = sorted([0.0, 0.0, *(value for value in values if math.isfinite(value))])
    return Scale(low - (high - low) * margin, high + (high - low) * margin)


def running_totals(points: Iterable[float]) -> list[float]:
    """From zero, so each step of a waterfall runs from one total to the next."""
    return list(accumulate(points, initial=0.0))


def histogram(counts: Mapping[int, int], bars: int) -> dict[str, int]:
    """A bar for each number from 1. The last one also has all that are greater."""
    last, top = min(max(counts), bars), max(counts)
    found = {str(number): counts.get(number, 0) for number in range(1, last)}
    name = str(last) if last == top else f"{last} to {top:,}"
    return found | {name: sum(count for number, count in counts.items() if number >= last)}


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float

    def toward(self, other: "Point", share: float) -> "Point":
        return Point(
            round(self.x + (other.x - self.x) * share, 1), round(self.y + (other.y - self.y) * share, 1)
        )


@dataclass(frozen=True, slots=True)
class Edge:
    start: Point
    end: Point
    link: Link | None
    """None if a steward joined the two."""


@dataclass(frozen=True, slots=True)
class Cluster:
    nodes: Mapping[str, Point]
    edges: Sequence[Edge]


def cluster(keys: Sequence[str], links: Iterable[Link], bundles: Collection[Bundle]) -> Cluster:
    """Records on an ellipse around (0, 0). A steward's join is drawn only where no link would merge the two sides."""
    first = math.pi if len(keys) == 2 else -math.pi / 2
    angles = (first + 2 * math.pi * n / len(keys) for n in range(len(keys)))
    nodes = {
        key: Point(round(105 * math.cos(a), 1), round(72 * math.sin(a), 1))
        for key, a in zip(keys, angles, strict=True)
    }
    shown = [link for link in links if link.left in nodes and link.right in nodes]
    edges = [Edge(nodes[link.left], nodes[link.right], link) for link in shown]
    homes = {key: {key} for key in keys}

    def join(left: str, right: str) -> None:
        together = homes[left] | homes[right]
        homes.update(dict.fromkeys(together, together))

    for link in shown:
        if link.threshold.action in ("merge", "custom"):
            join(link.left, link.right)
    for same in (
        d for bundle in bundles if not bundle.revoked for d in bundle.decisions if isinstance(d, Same)
    ):
        for left, right in combinations([key for key in same.keys if key in nodes], 2):
            if right not in homes[left]:
                join(left, right)
                edges.append(Edge(nodes[left], nodes[right], None))
    return Cluster(nodes, edges)


BOX_WIDTH, ROW_HEIGHT, HEAD_HEIGHT, _GAP = 250, 21, 36, 90


@dataclass(frozen=True, slots=True)
class Box:
    model: EntityType
    corner: Point

    @property
    def properties(self) -> Sequence[Property]:
        return list(self.model.root.properties.values())

    @property
    def height(self) -> int:
        return HEAD_HEIGHT + ROW_HEIGHT * len(self.properties) + 8

    def port(self, name: str, on_right: bool) -> Point:
        row = list(self.model.root.properties).index(name)
        return Point(
            self.corner.x + BOX_WIDTH * on_right, self.corner.y + HEAD_HEIGHT + ROW_HEIGHT * (row + 0.65)
        )


@dataclass(frozen=True, slots=True)
class Diagram:
    boxes: Sequence[Box]
    arrows: Sequence[str]
    """SVG paths, each from a foreign key to its join property."""
    width: float
    height: float


def diagram(models: Models) -> Diagram:
    """Each type stands in the column after those that it refers to."""
    columns = _columns(models)
    boxes: dict[str, Box] = {}
    bottoms = dict.fromkeys(columns.values(), 10.0)
    for name, model in sorted(models.items()):
        column = columns[name]
        boxes[name] = Box(model, Point(10 + column * (BOX_WIDTH + _GAP), bottoms[column]))
        bottoms[column] += boxes[name].height + 28
    arrows = []
    for name, box in boxes.items():
        for path, key in box.model.foreign_keys().items():
            leftward, rightward = (
                columns[key.entity_type] < columns[name],
                columns[key.entity_type] > columns[name],
            )
            start = box.port(box.model.chain(path)[0].name, on_right=not leftward)
            end = boxes[key.entity_type].port(key.join_property, on_right=not rightward)
            out, back = start.x + (-50 if leftward else 50), end.x + (-50 if rightward else 50)
            arrows.append(f"M{start.x} {start.y} C{out} {start.y} {back} {end.y} {end.x} {end.y}")
    width = (max(columns.values(), default=0) + 1) * (BOX_WIDTH + _GAP) - 20
    return Diagram(list(boxes.values()), arrows, width, max(bottoms.values(), default=18) - 18)


def _columns(models: Models) -> dict[str, int]:
    columns: dict[str, int] = {}

    def place(name: str, waiting: frozenset[str]) -> int:
        if name not in columns:
            targets = {key.entity_type for key in models[name].foreign_keys().values()} - waiting - {name}
            columns[name] = max(
                (place(target, waiting | {name}) + 1 for target in sorted(targets)), default=0
            )
        return columns[name]

    for name in sorted(models):
        place(name, frozenset())
    return columns

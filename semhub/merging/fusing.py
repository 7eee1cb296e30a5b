"""Smart Mastering's joining of objects that do not contradict each other."""

from collections.abc import Sequence

from semhub.merging.entries import Entry, Offer

_FUSED_WITH = 100
"""An object is tried against this many others at most, or a huge entity would take quadratic time."""


def fuse(offers: list[Offer], times: Sequence[int]) -> list[Offer]:
    """Gives objects that complement each other the union of their children, which makes them equal.

    They are taken newest first, so an old value never fills a child that a newer record has emptied.
    """
    unions: list[Entry] = []
    places = {}
    for n in sorted(range(len(offers)), key=lambda n: -times[offers[n][0]]):
        entry = offers[n][1]
        fits = ((at, _complemented(earlier, entry)) for at, earlier in enumerate(unions[:_FUSED_WITH]))
        places[n], union = next(((at, union) for at, union in fits if union), (len(unions), entry))
        unions[places[n] : places[n] + 1] = [union]
    return [(member, unions[places[n]]) for n, (member, _) in enumerate(offers)]


def _complemented(earlier: Entry, later: Entry, unwrap: bool = True) -> Entry | None:
    if not earlier.children or not later.children:
        return None
    first, second = earlier.children[0], later.children[0]
    alone = len(earlier.children) == len(later.children) == 1
    if unwrap and alone and first.name == second.name and first.children and second.children:
        inner = _complemented(first, second, unwrap=False)
        return inner and earlier._replace(children=(inner,))
    names = {child.name for child in earlier.children}
    for name in names:
        theirs = later.all(name)
        if any(e.text for e in theirs) and [e.key for e in theirs] != [e.key for e in earlier.all(name)]:
            return None
    return earlier._replace(children=(*earlier.children, *(c for c in later.children if c.name not in names)))

"""Checks that the store holds exactly the quads that some rows should give."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from pyoxigraph import RdfFormat, parse

from semhub.store.changes import Part
from semhub.store.commit import n_quads, part_quads, supplied_by_others
from semhub.store.reader import Reader


def disagreements(reader: Reader, part: Part) -> Iterator[str]:
    """The subjects that lack a quad, or have one too many."""
    if not part.rows.height:
        return
    expected: Counter[str] = Counter()
    lacking = set()
    with reader.handle.borrowed():
        for quad in parse(n_quads(pl.concat(part_quads(part, 0)).unique()), RdfFormat.N_QUADS, lenient=True):
            subject = str(quad.subject)[1:-1].partition("#")[0]
            expected[subject] += 1
            # A row's own literal is where the rest comes from, and another release may spell its JSON otherwise.
            if quad.predicate.value != part.shelf.predicate and quad not in reader.handle.oxigraph:
                lacking.add(subject)
    yield from sorted(lacking)
    for subject in sorted(set(map(part.shelf.subject, part.rows["key"])) - lacking):
        extra = len(stored := reader.quads_of(subject)) - expected[subject]
        if extra > 0 and extra > len(supplied_by_others(reader, stored, {subject})):
            yield subject

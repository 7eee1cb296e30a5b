"""Relates a column of whole names to another table's given and family names."""

from collections.abc import Collection, Mapping

import polars as pl

from semhub.learning.alignment.feeds import Feed, Ground
from semhub.learning.alignment.headers import FAMILY, GIVEN, NAME, meaning_of
from semhub.learning.alignment.values import Column, overlap
from semhub.learning.roles import is_whole_name
from semhub.model.learned import Role
from semhub.model.person_names import FAMILY_NAME, GIVEN_NAME

_SHARED = 0.2


def split_names(feeds: dict[str, Feed], table: pl.DataFrame, pool: Mapping[str, Column]) -> dict[str, Feed]:
    """With the given and family names that other tables have, cut out of this one's whole names."""
    lacking = {name: column for name, column in pool.items() if name not in feeds}
    wholes = [
        (feed.columns, parts)
        for name, feed in feeds.items()
        if len(feed.columns) == 1 and (parts := _parts(name, Column(feed.read(table)), lacking))
    ]
    if len(wholes) != 1:
        return feeds
    columns, parts = wholes[0]
    return feeds | {name: Feed(columns, Ground.VALUES, part) for part, name in parts.items()}


def joined_name(
    feeds: dict[str, Feed], pool: Mapping[str, Column], known: Collection[str]
) -> dict[str, Feed]:
    """With given and family names as one, for a project that knows only whole names."""
    new = {name: pool[name] for name in feeds if name not in known}
    wholes = [
        (name, parts) for name in known if name not in feeds and (parts := _parts(name, pool[name], new))
    ]
    if len(wholes) != 1:
        return feeds
    whole, parts = wholes[0]
    joined = Feed(tuple(column for name in parts.values() for column in feeds[name].columns), Ground.VALUES)
    return {whole: joined} | {name: feed for name, feed in feeds.items() if name not in parts.values()}


def _parts(name: str, whole: Column, others: Mapping[str, Column]) -> dict[str, str]:
    """If the column holds whole names, and the others have both of their parts: the property of each part."""
    meaning = meaning_of(name)
    if not others or meaning.whose or meaning.concept not in (NAME, None) or whole.sample.mean_words <= 1.5:
        return {}
    if whole.role not in (Role.TEXT, Role.CATEGORY):
        return {}
    of_people, found = is_whole_name(whole.sample), dict[str, str]()
    for part, concept in ((GIVEN_NAME, GIVEN), (FAMILY_NAME, FAMILY)):
        cut = Column(Feed(("whole",), Ground.VALUES, part).read(whole.values.to_frame("whole")))
        scores = {
            other: overlap(cut.distinct, column.distinct)
            + (meaning_of(other).concept == concept) * (0.1 + of_people)
            for other, column in others.items()
            if other not in found.values() and meaning_of(other).concept in (concept, NAME, None)
            if not meaning_of(other).whose and column.sample.mean_words <= 1.5
        }
        if not scores or scores[best := max(scores, key=scores.__getitem__)] < _SHARED:
            return {}
        found[part] = best
    return found

"""Aligns each table in turn with the properties of those before it. In doubt, a column stays apart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from semhub.ingest.values import settled
from semhub.learning.alignment.feeds import Alignment, Feed, Ground
from semhub.learning.alignment.headers import meaning_of
from semhub.learning.alignment.names import joined_name, split_names
from semhub.learning.alignment.pairing import Pairing
from semhub.learning.alignment.values import Column
from semhub.learning.sampling import content_order
from semhub.model.columns import ColumnFormat, DateOrder, find_header, unused_name
from semhub.model.errors import InputError, suggest

_SAMPLE_ROWS = 20_000
_DAY_AND_MONTH = r"^\d\d?[-/. ]+\w{1,9}[-/. ]+\d{4}$"

Corrections = Mapping[str, str]
"""The property of each `SOURCE.COLUMN`, or "" to leave it out."""


def align(
    tables: Sequence[tuple[str, pl.DataFrame]],
    corrections: Corrections | None = None,
    known: pl.DataFrame | None = None,
    date_order: DateOrder | None = None,
) -> Alignment:
    """`tables` are all text, each with its source. `known` has a project's properties, with any values."""
    sources, frames = tuple(source for source, _ in tables), [frame for _, frame in tables]
    given = _corrected(tables, corrections or {})
    feeds = None if corrections or known is not None else _by_equal_headers(frames)
    is_trivial = feeds is not None
    if feeds is None:
        pool = _Pool(known)
        feeds = [pool.take(*each) for each in zip(sources, map(_sampled, frames), given, strict=True)]
        feeds = pool.finished(feeds)
    if len(tables) > 1 or known is not None:
        feeds = [
            {name: _with_dates(feed, frame, date_order) for name, feed in own.items()}
            for own, frame in zip(feeds, frames, strict=True)
        ]
    return Alignment(sources, tuple(feeds), is_trivial)


def _by_equal_headers(frames: Sequence[pl.DataFrame]) -> list[dict[str, Feed]] | None:
    names = frames[0].columns
    found = [{name: find_header(name, frame.columns) for name in names} for frame in frames]
    if any(set(own.values()) != set(frame.columns) for own, frame in zip(found, frames, strict=True)):
        return None
    if len(frames) > 1 and all(meaning_of(name).is_blank for name in names):
        return None
    return [{name: Feed((str(header),), Ground.HEADER) for name, header in own.items()} for own in found]


class _Pool:
    """The properties so far, with their headers and some of their values."""

    def __init__(self, known: pl.DataFrame | None) -> None:
        self._known = pl.DataFrame() if known is None else _sampled(known)
        self._rows = self._known
        self._headers = {name: [name] for name in self._rows.columns}
        self._given: set[str] = set()
        """Named by the user, perhaps to keep them apart from a column whose values are alike."""
        self._samples: list[pl.DataFrame] = []

    def take(self, source: str, table: pl.DataFrame, given: Mapping[str, str]) -> dict[str, Feed]:
        feeds: dict[str, Feed] = {}
        for header in table.columns:
            if target := given.get(header):
                name = self._called(target)
                feeds[name] = Feed((*(feeds[name].columns if name in feeds else ()), header), Ground.GIVEN)
        self._given |= feeds.keys() - self._headers.keys()
        pairing = Pairing(_columns(self._rows), self._headers, _columns(table), self._given)
        found = pairing.pairs(
            [name for name in self._headers if name not in feeds],
            [header for header in table.columns if header not in given],
        )
        taken = [*self._headers, *feeds]
        for header in table.columns:
            if header not in given and header not in found:
                taken.append(name := unused_name(taken, header, f"{source}_{header}"))
                found[header] = name, Ground.OWN
        feeds |= {name: Feed((header,), ground) for header, (name, ground) in found.items()}
        feeds = dict(sorted(feeds.items(), key=lambda item: table.get_column_index(item[1].columns[0])))
        for name, feed in feeds.items():
            self._headers.setdefault(name, []).append(
                name if feed.ground is Ground.GIVEN else feed.columns[0]
            )
        self._samples.append(table)
        self._rows = pl.concat([self._rows, Alignment((source,), (feeds,)).apply([table])], how="diagonal")
        return feeds

    def finished(self, feeds: Sequence[dict[str, Feed]]) -> list[dict[str, Feed]]:
        """With whole names and their parts related, and each property named by a header that says something."""
        columns = _columns(_sampled(self._rows))
        better = {
            name: unused_name(self._headers, header)
            for name, headers in self._headers.items()
            if meaning_of(name).is_blank and name not in (*self._known.columns, *self._given)
            for header in reversed(headers)
            if not meaning_of(header).is_blank
        }
        columns = {better.get(name, name): column for name, column in columns.items()}
        named = [{better.get(name, name): feed for name, feed in own.items()} for own in feeds]
        return [
            split_names(joined_name(own, columns, self._known.columns), table, columns)
            for own, table in zip(named, self._samples, strict=True)
        ]

    def _called(self, target: str) -> str:
        alike = (name for name, headers in self._headers.items() if find_header(target, headers))
        return find_header(target, self._headers) or next(alike, target)


def _corrected(tables: Sequence[tuple[str, pl.DataFrame]], corrections: Corrections) -> list[dict[str, str]]:
    found: list[dict[str, str]] = [{} for _ in tables]
    for column, target in corrections.items():
        places = [
            (own, header)
            for own, (source, table) in zip(found, tables, strict=True)
            if column.startswith(f"{source}.")
            and (header := find_header(column[len(source) + 1 :], table.columns))
        ]
        if not places:
            known = [f"{source}.{header}" for source, table in tables for header in table.columns]
            raise InputError(f"there is no column {column!r} to map", suggest(column, known))
        for own, header in places:
            own[header] = target
    return found


def _with_dates(feed: Feed, table: pl.DataFrame, order: DateOrder | None) -> Feed:
    values = table[feed.columns[0]]
    if len(feed.columns) == 1 and values.str.contains(_DAY_AND_MONTH).sum() * 2 > values.count():
        with suppress(InputError):
            return replace(feed, dates=settled(values, ColumnFormat("date", order)))
    return feed


def _sampled(table: pl.DataFrame) -> pl.DataFrame:
    return table[content_order(table)[:_SAMPLE_ROWS]] if table.width else table


def _columns(table: pl.DataFrame) -> dict[str, Column]:
    return {column.name: Column(column) for column in table}

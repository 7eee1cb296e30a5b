"""Checks the roots, keys, exclusions and remaps, and spells each record in them by its own id."""

from collections import Counter, defaultdict

import polars as pl

from semhub.hierarchy.holdings import Directory, Holdings
from semhub.hierarchy.problems import Code, Problems
from semhub.hierarchy.tables import folded
from semhub.model.columns import find_header
from semhub.model.errors import suggest


def checked_roots(
    holdings: Holdings, table: pl.DataFrame, parents: pl.DataFrame, problems: Problems
) -> pl.DataFrame:
    """[masterid, non_masterid]"""
    directory = Directory(holdings, pl.concat(table.get_columns()))
    parent_of = dict(parents.join(directory.found, on="id", how="semi").iter_rows())
    pairs = set()
    for names in table.iter_rows():
        master, other = roots = [directory.get(name) for name in names]
        for name, root in zip(names, roots, strict=True):
            if root is None:
                problems.add(Code.BAD_ROOT, name, f"in top_level_matches, {directory.why_not(name)}")
            elif root[0] in parent_of:
                problems.add(Code.BAD_ROOT, root[0], f"it has a parent, {parent_of[root[0]]}")
        if not master or not other:
            continue
        if master == other:
            problems.add(Code.BAD_ROOT, other[0], f"{names[0]} and {names[1]} are already one record")
        elif master[1] != other[1]:
            problems.add(
                Code.BAD_ROOT, other[0], f"its type is {other[1]}, but that of {master[0]} is {master[1]}"
            )
        else:
            pairs.add((master[0], other[0]))
    masters = {master for master, _ in pairs}
    for non_master, count in Counter(non_master for _, non_master in pairs).items():
        if count > 1:
            problems.add(Code.BAD_ROOT, non_master, "it is the non-master of several masters")
        if non_master in masters:
            problems.add(Code.BAD_ROOT, non_master, "it is both a master and a non-master")
    return pl.DataFrame(sorted(pairs), table.schema, orient="row")


def checked_keys(holdings: Holdings, table: pl.DataFrame, problems: Problems) -> pl.DataFrame:
    """[id, key]"""
    found = _by_migration_id(holdings, table["migrationid"], "duplicate_keys", problems)
    keys = table.join(found, left_on="migrationid", right_on="name")
    return keys.select("id", key=folded(pl.col("duplicate_key"))).drop_nulls().unique()


def checked_exclusions(holdings: Holdings, table: pl.DataFrame, problems: Problems) -> pl.Series:
    return _by_migration_id(holdings, table["id"], "to_smart_delete_exclude", problems)["id"]


def checked_remaps(
    holdings: Holdings, table: pl.DataFrame, roots: pl.DataFrame, problems: Problems
) -> pl.DataFrame:
    """[id, column_name, target]"""
    directory = Directory(holdings, pl.concat([table["objectid"], table["new_value"]]))
    listed_roots = {*roots["masterid"], *roots["non_masterid"]}
    targets = defaultdict(set)
    for row in table.iter_rows():
        remap = _remap(holdings, directory, *row)
        if isinstance(remap, str):
            problems.add(Code.BAD_REMAP, row[0], remap)
        elif remap[0] in listed_roots:
            problems.add(Code.BAD_REMAP, remap[0], "it is a root in top_level_matches")
        else:
            targets[remap[:2]].add(remap[2])
    for (id_, column), given in targets.items():
        if len(given) > 1:
            problems.add(Code.BAD_REMAP, id_, f"{column} is given several values: {', '.join(sorted(given))}")
    rows = [(*cell, *given) for cell, given in targets.items() if len(given) == 1]
    return pl.DataFrame(rows, dict.fromkeys(("id", "column_name", "target"), pl.String), orient="row")


def _remap(
    holdings: Holdings,
    directory: Directory,
    name: str | None,
    type_name: str | None,
    column: str | None,
    value: str | None,
) -> tuple[str, str, str] | str:
    """The record, its lookup and the new target; or what is wrong."""
    object_type = find_header(type_name or "", holdings.explorer.objects)
    if not (record := directory.get(name, object_type)):
        return directory.why_not(name)
    if record[1] != object_type:
        return f"its type is {record[1]}, not {type_name or 'blank'}"
    lookups = {each.field: each for each in holdings.explorer.objects[object_type].lookups if each.single}
    if not (field := find_header(column or "", lookups)):
        return (
            f"{column or 'a blank'} is not a lookup column of {object_type}. {suggest(column or '', lookups)}"
        )
    wanted = lookups[field].object
    if not (target := directory.get(value, wanted)):
        return f"as its new {field}, {directory.why_not(value)}"
    if target[1] != wanted:
        return f"{field} points at the type {wanted}, but that of {target[0]} is {target[1]}"
    return record[0], field, target[0]


def _by_migration_id(holdings: Holdings, names: pl.Series, table: str, problems: Problems) -> pl.DataFrame:
    directory = Directory(holdings, names, by_migration_id=True)
    for name in names.filter(~names.is_in(directory.found["name"].implode()).fill_null(False)).unique():
        problems.add(Code.UNKNOWN_RECORD, name, f"in {table}, {directory.why_not(name)}")
    return directory.found

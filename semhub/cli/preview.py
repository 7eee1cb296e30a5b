"""The commands that compare the stored entities with what the facts would give."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semhub.cli.output import HERE, ProjectFolder, opened, print_table, say

if TYPE_CHECKING:
    from semhub.hub.configuration.previews import Preview


def preview(*, limit: int = 20, project: ProjectFolder = HERE) -> None:
    """Show what the edited match and merge options would change. Nothing is written.

    Parameters
    ----------
    limit
        How many rows of each list to print.
    """
    with opened(project) as hub:
        found = hub.preview()
    print_preview(found, limit)
    say("Nothing was written. The next write applies the files, as does `semhub rebuild`.")


def print_preview(found: Preview, limit: int) -> None:
    events = found.outcome.events.select("entity_type", "kind", "entity_id", "other_id", "members")
    events = events.with_columns(events["members"].list.join(", "))
    tables = {
        "Merges": events.filter(kind="merged").select("entity_type", "entity_id", into="other_id"),
        "Splits": events.filter(kind="split").select(
            "entity_type", "entity_id", "members", out_of="other_id"
        ),
        "New reviews": found.new_reviews,
        "Changed values": found.changed_values,
    }
    for title, table in tables.items():
        print(f"{title}: {table.height:,}" + (f" (the first {limit})" if table.height > limit else ""))
        if table.height and limit:
            print_table(table.columns, table.head(limit).rows())
            print()
    print(f"Closed reviews: {found.outcome.reviews_closed:,}")
    for message in (*found.outcome.warnings, *found.outcome.failures):
        say(f"Warning: {message}")


def rebuild(*, project: ProjectFolder = HERE) -> int:
    """Apply the project's files as they are now, and master everything again."""
    with opened(project) as hub:
        outcome = hub.rebuild()
    print(outcome)
    return int(bool(outcome.failures))


def verify(*, project: ProjectFolder = HERE) -> int:
    """Master everything again in memory, and report where the store differs."""
    with opened(project) as hub:
        problems = hub.verify()
    print(*problems or ["The store is consistent: it equals a rebuild."], sep="\n")
    return int(bool(problems))

"""The commands of the review queue."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from semhub.cli.output import HERE, ProjectFolder, opened, print_table, say
from semhub.cli.stewardship import Reason

app = App(name="review", help="List the review queue, export it as a spreadsheet, and import its decisions.")

OnlyType = Annotated[str | None, Parameter(name="--entity", help="Only the tasks of this type.")]


@app.default
@app.command(name="list")
def list_reviews(*, limit: int = 20, entity: OnlyType = None, project: ProjectFolder = HERE) -> None:
    """List the open tasks, the likeliest first.

    Parameters
    ----------
    limit
        How many to print.
    """
    with opened(project) as hub:
        page = hub.reviews(entity, limit=limit)
    rows = [
        (r.entity_type, r.left_id, r.left, r.right_id, r.right, round(r.score, 2), r.reason)
        for r in page.reviews
    ]
    print_table(["type", "entity", "record", "other entity", "other record", "score", "reason"], rows)
    say(f"{len(rows):,} of {page.total:,} open tasks.")


@app.command
def export(file: Path, /, *, entity: OnlyType = None, project: ProjectFolder = HERE) -> None:
    """Write the open tasks as CSV. Fill its decision column with same or not-same.

    Parameters
    ----------
    file
        The file to write.
    """
    with opened(project) as hub:
        count = hub.export_reviews(file, entity)
    say(
        f"Wrote {count:,} tasks to {file}. Write same or not-same under decision, then: semhub review import {file}"
    )


@app.command(name="import")
def import_decisions(file: Path, /, *, reason: Reason = "", project: ProjectFolder = HERE) -> None:
    """Take the decisions of an exported file, all or none.

    Parameters
    ----------
    file
        The edited file, as CSV or as a workbook.
    """
    with opened(project) as hub:
        reviewed = hub.import_reviews(file, reason=reason)
    same = sum(bundle.action == "merge" for bundle in reviewed.bundles)
    print(f"Decisions: {same:,} same, {len(reviewed.bundles) - same:,} not the same. {reviewed.outcome}")

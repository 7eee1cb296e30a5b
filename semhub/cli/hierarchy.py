"""The commands that merge two hierarchies."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from semhub.cli.output import HERE, ProjectFolder, callers_path, opened, print_table, printable, say
from semhub.cli.stewardship import Reason
from semhub.model.errors import InputError

app = App(name="hierarchy", help="Fold one tree of related records into another: plan, review, apply, undo.")

Plan = Annotated[str, Parameter(help="The plan's folder, or its id.")]
Switch = Annotated[bool, Parameter(negative=())]


@app.command
def duplicates(
    *,
    out: Path,
    key: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    trust: str = "",
    force: Switch = False,
    project: ProjectFolder = HERE,
) -> None:
    """Propose duplicate_keys.csv and top_level_matches.csv.

    Parameters
    ----------
    out
        The folder to write them to.
    key
        TYPE=PROPERTY, or TYPE=A+B for a key of several. Repeat it for more. A type with none uses its match options.
    trust
        The sources that masters come from, best first, as in crm,erp.
    force
        Replace the files if they exist.
    """
    keys = defaultdict(list)
    for given in key:
        name, _, properties = given.partition("=")
        if not properties:
            raise InputError(f"--key {given} names no type", "Write it as in --key account=tax_id.")
        keys[name.strip()].append(properties)
    sources = [source.strip() for source in trust.split(",") if source.strip()]
    with opened(project) as hub:
        proposal = hub.check_duplicates(keys, trust=sources, out=out, overwrite=force)
    print(
        f"Root pairs: {proposal.top_level_matches.height:,}. Duplicate keys: {proposal.duplicate_keys.height:,}."
    )
    if proposal.common_keys:
        say(f"Keys that too many roots share to pair them: {proposal.common_keys:,}.")
    say(f"Check the files in {out}, then: semhub hierarchy plan {out} --out PLAN")


@app.command
def plan(folder: Path, /, *, out: Path, project: ProjectFolder = HERE) -> int:
    """Work out a merge and write its tables. No record changes.

    Parameters
    ----------
    folder
        Holds top_level_matches.csv and any other input tables.
    out
        The folder for the plan's tables.
    """
    with opened(project) as hub:
        planned = hub.plan_hierarchy(folder, out)
    _print(planned)
    for note in planned.notes:
        say(f"Note: {note}")
    if planned.errors:
        codes = ", ".join(sorted({error.code for error in planned.errors}))
        say(f"semhub: the plan cannot be applied ({codes}). See {out / 'problems.csv'}, and plan again.")
        return 1
    say(f"Review {out}, then: semhub hierarchy apply {out}{' --delete-unmatched' * bool(planned.unmatched)}")
    return 0


@app.command
def apply(
    plan: Plan, /, *, delete_unmatched: Switch = False, reason: Reason = "", project: ProjectFolder = HERE
) -> None:
    """Carry out a plan, all or nothing.

    Parameters
    ----------
    delete_unmatched
        Consent to retiring the records that have no master.
    """
    with opened(project) as hub:
        change = hub.apply_hierarchy(_reference(plan), delete_unmatched=delete_unmatched, reason=reason)
    _print(
        f"Applied plan {change.plan.id}. {change.outcome}"
        if change.changed
        else "The plan is already applied."
    )


@app.command
def undo(plan: Plan, /, *, reason: Reason = "", project: ProjectFolder = HERE) -> None:
    """Restore the values, parents and records that a plan changed."""
    with opened(project) as hub:
        change = hub.undo_hierarchy(_reference(plan), reason=reason)
    _print(f"Undid plan {change.plan.id}. {change.outcome}" if change.changed else "The plan is not applied.")


@app.command
def show(plan: Plan, /, *, project: ProjectFolder = HERE) -> None:
    """Print a plan's summary, errors and warnings."""
    with opened(project) as hub:
        summary = str(hub.hierarchy_plan(_reference(plan)))
    _print(summary)


@app.command(name="list")
def list_plans(*, project: ProjectFolder = HERE) -> None:
    """List the plans, the newest first."""
    with opened(project) as hub:
        plans = hub.hierarchy_plans()
    rows = [
        (
            p.id,
            p.status,
            f"{p.time:%Y-%m-%d %H:%M}",
            p.author,
            p.counts["to_smart_delete"],
            p.counts["marked"],
        )
        for p in plans
    ]
    print_table(["plan", "status", "planned (UTC)", "by", "trees", "marked"], rows)


def _reference(plan: str) -> Path | str:
    path = callers_path(Path(plan))
    return plan if plan.isalnum() and len(plan) == 16 and not path.exists() else path


def _print(text: object) -> None:
    print("\n".join(map(printable, str(text).split("\n"))))

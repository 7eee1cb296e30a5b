"""The commands that say why, and since when."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from semhub.cli.output import HERE, EntityTypeName, ProjectFolder, opened, print_table, printable
from semhub.cli.stewardship import Id, print_decisions

if TYPE_CHECKING:
    from semhub.hub.entities.explanations import EntityExplanation, PairExplanation


def explain(
    id: Id, other: Id | None = None, /, *, entity: EntityTypeName = None, project: ProjectFolder = HERE
) -> None:
    """Say how each value of an entity won or, for two ids, what each rule makes of them."""
    with opened(project) as hub:
        pair = hub.explain_pair(id, other, entity) if other else None
        found = pair or hub.explain_entity(id, entity)
    if pair:
        _print_pair(pair)
    else:
        _print_entity(cast("EntityExplanation", found))
    if found.decisions:
        print("\nDecisions, which outrank the rules:")
        print_decisions(found.decisions)


def history(id: Id, /, *, entity: EntityTypeName = None, project: ProjectFolder = HERE) -> None:
    """List the versions of an entity, with who caused each, when and why, and then its changes of value."""
    with opened(project) as hub:
        versions, changes = hub.history(id, entity), hub.property_history(id, entity_type=entity)
    print(f"{versions[0].entity_id}\n")
    rows = []
    for version in versions:
        commit, other = version.commit, version.other_id
        change = f"{version.kind} {'from' if version.members else 'into'} {other}" if other else version.kind
        when, records = f"{commit.time:%Y-%m-%d %H:%M}", ", ".join(version.members)
        rows.append((commit.number, change, records, commit.action, commit.author, when, commit.reason))
    print_table(["commit", "change", "records", "action", "by", "at (UTC)", "reason"], rows)
    print()
    print_table(
        ["commit", "property", "old", "new"], [(c.commit.number, c.property, c.old, c.new) for c in changes]
    )


def _print_pair(pair: PairExplanation) -> None:
    together = pair.left_id and pair.left_id == pair.right_id
    where = (
        f"both in {pair.left_id}"
        if together
        else f"in {pair.left_id or 'no entity'} and {pair.right_id or 'no entity'}"
    )
    print(printable(f"{pair.left} and {pair.right} are {where}."))
    if pair.review_reason:
        print(printable(f"They wait in review: {pair.review_reason}."))
    if not pair.scores:
        print(f"{pair.entity_type} has no match options.")
    for score in pair.scores:
        threshold = score.threshold
        reached = (
            f"{threshold.name} ({threshold.action} from {threshold.score:g})" if threshold else "no threshold"
        )
        compared = (
            "" if score.was_candidate else " They were never a candidate pair: they share no blocking key."
        )
        print(f"\nScore {score.score:g} by {score.step} reaches {reached}.{compared}")
        rows = [
            (e.rule, e.outcome, f"{e.points:+g}", "; ".join(e.left), "; ".join(e.right), e.reason)
            for e in score.evidence
        ]
        print_table(["rule", "outcome", "points", pair.left, pair.right, "why"], rows)


def _print_entity(entity: EntityExplanation) -> None:
    members = entity.members
    if entity.redirected_from:
        print(f"{entity.redirected_from} was merged, and is redirected to {entity.entity_id}.")
    print(f"{entity.entity_type} {entity.entity_id}, under rule version {entity.rule_version}.\n")
    print_table(["record", "commit", "file", "line"], [(m.key, m.commit, m.file, m.line) for m in members])
    if entity.links:
        print()
        print_table(
            ["link", "score", "threshold"],
            [(f"{k.left} - {k.right}", round(k.score, 2), k.threshold.name) for k in entity.links],
        )
    rows = []
    for found in entity.properties:
        for candidate in found.candidates:
            holders = [members[record.row] for record in candidate.records]
            field = holders[0].fields.get(found.property, found.property) if holders else ""
            result = "lost" if not candidate.kept else "won" if candidate.rank == 0 else "kept"
            keys = ", ".join(holder.key for holder in holders)
            rows.append((found.property, candidate.text, result, keys, field, found.rule, candidate.reason))
    print()
    print_table(["property", "value", "result", "records", "source field", "rule", "why"], rows)

"""The commands that make, list and revoke decisions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from semhub.cli.output import HERE, EntityTypeName, ProjectFolder, opened, print_table, say
from semhub.model.decisions import Bundle, Decision, NotSame, Pin, Relink, Retire
from semhub.model.errors import InputError

if TYPE_CHECKING:
    from semhub.hub.stewardship.stewardship import Decided

Reason = Annotated[str, Parameter(help="Why, for the history.")]
Id = Annotated[str, Parameter(help="An entity id, or a record as SOURCE/ID.")]


def merge(
    *ids: Id,
    into: str | None = None,
    reason: Reason = "",
    entity: EntityTypeName = None,
    project: ProjectFolder = HERE,
) -> int:
    """Make entities or records one entity, whatever the rules say. Prints its id.

    Parameters
    ----------
    into
        The entity whose id survives, in place of the oldest.
    """
    with opened(project) as hub:
        decided = hub.merge(*ids, into=into, reason=reason, entity_type=entity)
    return _report(decided)


def unmerge(
    id: Id,
    /,
    *members: str,
    last: bool = False,
    block: bool = True,
    reason: Reason = "",
    entity: EntityTypeName = None,
    project: ProjectFolder = HERE,
) -> int:
    """Take a record out of its entity, or take an entity apart. Prints the ids that result.

    Parameters
    ----------
    members
        The records to take out of the entity. By default, all.
    last
        Undo only the entity's last merge.
    block
        Keep them apart for good. With --no-block, only until one of them changes.
    """
    with opened(project) as hub:
        decided = hub.unmerge(id, members=members, last=last, block=block, reason=reason, entity_type=entity)
    return _report(decided, "what was named is already apart")


def not_same(
    one: Id,
    other: Id,
    /,
    *,
    reason: Reason = "",
    entity: EntityTypeName = None,
    project: ProjectFolder = HERE,
) -> int:
    """Keep two records or entities apart, also through any third."""
    with opened(project) as hub:
        decided = hub.not_same(one, other, reason=reason, entity_type=entity)
    return _report(decided)


def pin(
    id: Id,
    property: str,
    value: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    remove: bool = False,
    reason: Reason = "",
    entity: EntityTypeName = None,
    project: ProjectFolder = HERE,
) -> int:
    """Give a property of an entity this value, whatever its records say.

    Parameters
    ----------
    property
        Its name, or a dotted path such as address.city.
    value
        The value; JSON for a list or a structure. An empty one blanks the property.
    remove
        Revoke the property's pins, so that the rules choose again.
    """
    if remove == (value is not None):
        raise InputError("pin takes either a value or --remove", "Write: semhub pin ID PROPERTY VALUE")
    with opened(project) as hub:
        if remove:
            decided = hub.unpin(id, property, reason=reason, entity_type=entity)
        else:
            decided = hub.pin(id, property, value or None, reason=reason, entity_type=entity)
    return _report(decided, f"{property} is not pinned")


def revoke(number: int, /, *, reason: Reason = "", project: ProjectFolder = HERE) -> int:
    """Take a decision back.

    Parameters
    ----------
    number
        The decision's number, as `decisions` lists it.
    """
    with opened(project) as hub:
        decided = hub.revoke(number, reason=reason)
    return _report(decided)


def decisions(
    id: Id | None = None, /, *, entity: EntityTypeName = None, project: ProjectFolder = HERE
) -> None:
    """List the decisions about one entity, or all of them."""
    with opened(project) as hub:
        bundles = hub.decisions(id, entity)
    print_decisions(bundles)


def print_decisions(bundles: Sequence[Bundle]) -> None:
    rows = [
        (
            b.number,
            b.action + " (revoked)" * b.revoked,
            b.author,
            f"{b.time:%Y-%m-%d %H:%M}",
            b.reason,
            _described(b),
        )
        for b in bundles
    ]
    print_table(["decision", "action", "by", "at (UTC)", "reason", "what"], rows)


def _described(bundle: Bundle) -> str:
    more = len(bundle.decisions) - 3
    return "; ".join(map(_sentence, bundle.decisions[:3])) + (f"; {more} more" if more > 0 else "")


def _sentence(decision: Decision) -> str:
    match decision:
        case Pin():
            return f"{decision.property} of {decision.key} is {'blank' if decision.value is None else decision.value}"
        case Relink():
            return f"{decision.property} of {decision.key} points at {decision.target_key}"
        case NotSame():
            return f"{', '.join(decision.keys)} is not {', '.join(decision.others)}"
        case Retire():
            return f"{', '.join(decision.keys)} retired"
        case _:
            return " = ".join(decision.keys)


def _report(decided: Decided, if_undecided: str = "") -> int:
    print(*decided.entity_ids, sep="\n")
    if decided.bundle is None:
        say(f"Nothing to do: {if_undecided}.")
    elif decided.bundle.revoked:
        say(f"Decision {decided.bundle.number} is revoked. {decided.outcome}")
    else:
        number = decided.bundle.number
        say(f"Decision {number} (undo it with: semhub revoke {number}). {decided.outcome}")
    return int(bool(decided.outcome.failures))

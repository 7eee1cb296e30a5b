"""Commits and stewards' decisions, as the API shows them."""

from dataclasses import asdict
from datetime import datetime

import strawberry

from semhub.hub.outcome import Change
from semhub.model.decisions import Bundle, named_keys
from semhub.server.graphql.declaring import Id, Json, about, copied

strawberry.enum(Change, name="ChangeKind")


@strawberry.type
class Commit:
    """One durable write."""

    number: int
    time: datetime
    author: str
    action: str
    reason: str
    job: Id | None = about("The job that made it, if a flow did.")


@strawberry.type
class Decision:
    """What a steward decided. It outranks the rules until it is revoked."""

    number: int = about("A higher number outranks a lower one. `revokeDecision` takes it.")
    action: str
    author: str
    time: datetime
    reason: str
    reference: Id | None = about("The review or the hierarchy plan that it answers.")
    revoked: bool
    lapsed: bool = about("Whether it kept records apart only until one changed, and one has.")
    records: list[Id] = about("The records that it names.")
    details: Json = about("Its parts, each with a `kind`: same, not-same, pin, relink or retire.")


def decision_of(bundle: Bundle) -> Decision:
    keys = dict.fromkeys(key for decision in bundle.decisions for key in named_keys(decision))
    return copied(Decision, bundle, records=list(keys), details=list(map(asdict, bundle.decisions)))

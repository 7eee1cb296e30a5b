"""Runs GraphQL in the test's process, and reads the answer as a client would."""

import json

import pytest

from semhub.paths.parsing import dump_json
from semhub.server.graphql.schema import answer


def ask(hub, text, **variables):
    response = json.loads(dump_json(answer(hub, text, variables)))
    assert "errors" not in response, response["errors"]
    return response["data"]


def ask_one(hub, text, **variables):
    """The value of an operation's only root field."""
    (value,) = ask(hub, text, **variables).values()
    return value


def refusal(hub, text, **variables):
    """The extensions and the message of the first error."""
    errors = answer(hub, text, variables).get("errors") or pytest.fail(f"{text} was not refused")
    return errors[0]["extensions"] | {"message": errors[0]["message"]}

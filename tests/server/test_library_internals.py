"""pg-mimic, graphql-core and Strawberry offer no public way to what the servers need of them.

An upgrade that renames one of these methods would bypass our override without a word, sign-in among them.
"""

import inspect

import pytest

from semhub.server.graphql import scalar_fields
from semhub.server.graphql.schema import api_of
from semhub.server.postgres import connection, encryption, port
from tests.support.api import ask

OVERRIDES = {
    port._Server: ["_handle_client"],
    connection.BoundedStream: ["_read_exactly"],
    connection.HubConnection: [
        "_authenticate",
        "_dispatch",
        "_handle_simple_query",
        "_handle_describe",
        "_handle_execute",
    ],
    encryption.EncryptedStream: ["read_startup_packet"],
}


@pytest.mark.parametrize(("ours", "name"), [(ours, name) for ours in OVERRIDES for name in OVERRIDES[ours]])
def test_pg_mimic_still_calls_what_the_port_overrides(ours, name):
    theirs = next(base for base in ours.__mro__ if base.__module__.startswith("pg_mimic"))
    own, overridden = (inspect.signature(getattr(each, name)).parameters for each in (ours, theirs))
    assert len(own) == len(overridden)
    callers = (port.PgServer, connection.Connection, connection.PgStream)
    assert any(f".{name}(" in inspect.getsource(caller) for caller in callers)


def test_scalar_fields_and_lists_of_them_take_the_short_way(scenario, monkeypatch):
    scenario.load({"erp/1": {"name": "Alder"}})
    general, resolved = scalar_fields.Executor.__base__.execute_field, []

    def noting(executor, parent_type, source, details, path, *rest):
        resolved.append(path.key)
        return general(executor, parent_type, source, details, path, *rest)

    monkeypatch.setattr(scalar_fields.Executor.__base__, "execute_field", noting)
    answer = ask(scenario.hub, '{ entity(id: "E1") { id lineage { value } } }')
    assert answer == {"entity": {"id": "E1", "lineage": [{"value": "Alder"}]}}
    assert resolved == ["entity", "lineage"]


def test_strawberry_still_marks_the_fields_that_need_no_thread(scenario):
    types = api_of(scenario.hub).schema.core.type_map
    assert types["Record"].fields["source"].resolve._is_default
    assert not types["Query"].fields["entity"].resolve._is_default

import json

import httpx2
import pytest

from semhub import Hub
from semhub.model.access import Role
from tests.support.library import TEMPLATES
from tests.support.server import serving

MODEL = {
    "info": {"title": "Member", "version": "1.0.0"},
    "definitions": {
        "Member": {
            "pii": ["phone"],
            "properties": {"name": {"datatype": "string"}, "phone": {"datatype": "string"}},
        }
    },
}


def member(name, source="desk"):
    instance = {"info": MODEL["info"], "Member": {"name": name, "phone": "020 7946 0000"}}
    return {"envelope": {"headers": {"sources": [{"name": source}]}, "instance": instance}}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder = tmp_path_factory.mktemp("members")
    (folder / "entities").mkdir()
    (folder / "entities/Member.entity.json").write_text(json.dumps(MODEL))
    with Hub.open(folder) as opened:
        yield opened


@pytest.fixture(scope="module")
def send(hub):
    """Sends a request to /v1/documents as the user of this name."""
    roles = {"developer": Role.DEVELOPER, "steward": Role.STEWARD, "reader": Role.READER}
    secrets = {name: hub.add_user(name, role, pii=name == "developer") for name, role in roles.items()}
    with serving(hub) as url, httpx2.Client(base_url=url, timeout=60) as client:

        def request(method, params, user="developer", **more):
            return client.request(method, f"/v1/documents?{params}", auth=(user, secrets[user]), **more)

        yield request


def crosswalk(hub, uri):
    return list(hub.sql("SELECT source, source_id FROM semhub.crosswalk WHERE uri = ?", [uri]).rows())


def test_a_document_comes_back_as_written_until_it_is_deleted(send):
    written = b'{"price": 1.50}'
    assert send("PUT", "uri=/a.json&collection=c&value:k=v", content=b"{}").status_code == 201
    assert send("PUT", "uri=/a.json&quality=2", content=written).status_code == 204
    assert send("GET", "uri=/a.json").content == written
    metadata = send("GET", "uri=/a.json&category=metadata").json()
    assert (metadata["collections"], metadata["quality"], metadata["metadataValues"]) == (
        ["c"],
        2,
        {"k": "v"},
    )
    assert send("HEAD", "uri=/a.json&database=data-hub-STAGING").status_code == 404
    assert send("DELETE", "uri=/a.json&uri=/never.json").status_code == 204
    assert send("GET", "uri=/a.json").status_code == 404


@pytest.mark.parametrize(
    ("extension", "content_type", "body"),
    [
        ("xml", "", '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1")),
        ("xml", "text/xml; charset=UTF-8", "<a>é</a>".encode()),
        ("txt", "text/plain; charset=cp1252", "<a>é</a>".encode("cp1252")),
        ("txt", "", "\ufeff<a>é</a>".encode()),
    ],
)
def test_text_is_read_in_its_declared_encoding(send, extension, content_type, body):
    created = send(
        "POST", f"extension={extension}&directory=/d/", content=body, headers={"Content-Type": content_type}
    )
    assert send("GET", created.headers["location"].partition("?")[2]).content == "<a>é</a>".encode()


def test_an_envelope_of_a_modelled_type_is_a_record(hub, send):
    send("PUT", "uri=/m/1.json", json=member("Ada"))
    assert crosswalk(hub, "/m/1.json") == [("desk", "/m/1.json")]
    send("PUT", "uri=/m/1.json", json=member("Ada", source="web"))
    assert crosswalk(hub, "/m/1.json") == [("web", "/m/1.json")]
    send("PUT", "uri=/m/1.json", json={"no": "envelope"})
    assert crosswalk(hub, "/m/1.json") == []
    assert send("GET", "uri=/m/1.json").json() == {"no": "envelope"}


def test_a_golden_record_can_be_read_but_not_written(hub, send):
    for name in ("Bo", "Bob"):
        send("PUT", f"uri=/m/{name}.json", json=member(name))
    hub.merge("/m/Bo.json", "/m/Bob.json")
    uri = hub.entity("/m/Bo.json").golden.uri
    assert sorted(send("GET", f"uri={uri}").json()["envelope"]["instance"]["Member"]["name"]) == ["Bo", "Bob"]
    assert "7946" not in send("GET", f"uri={uri}", "reader").text
    assert "derived from its records" in send("DELETE", f"uri={uri}").text
    send("DELETE", "uri=/m/Bob.json")
    assert hub.entity("/m/Bo.json").values["name"] == "Bo"


def test_personal_data_needs_the_right(hub, send):
    send("PUT", "uri=/m/2.json", json=member("Cy"))
    send("PUT", "uri=/raw.json&database=staging", json={"phone": "020 7946 0000"})
    assert send("GET", "uri=/m/2.json", "reader").json()["envelope"]["instance"]["Member"] == {"name": "Cy"}
    assert send("GET", "uri=/raw.json&database=staging", "reader").status_code == 403
    assert send("PUT", "uri=/m/2.json", "steward", json=member("Di")).status_code == 403
    plan = "op.fromView('Member', 'Member', '', op.fragmentIdCol('f')).joinDoc('doc', 'f').select('doc')"
    uncleared = hub.sign_in(hub.add_user("analyst", Role.READER))
    assert "7946" in str(list(hub.optic(plan).rows()))
    redacted = str(list(uncleared.optic(plan).rows()))
    assert "Cy" in redacted and "7946" not in redacted


def test_writing_needs_a_role(send):
    assert send("PUT", "uri=/r.json", "reader", json={}).status_code == 403
    template = TEMPLATES["/tde/book.json"]
    assert send("PUT", "uri=/t.json&database=Schemas", "steward", content=template).status_code == 403


def test_a_template_is_a_file_of_the_project(hub, send):
    send("PUT", "uri=/b.json", json={"book": {"id": 1}})
    place = "uri=/tde/book.json&database=Schemas"
    assert send("PUT", place, content=TEMPLATES["/tde/book.json"]).status_code == 201
    assert list(hub.sql("SELECT id FROM book").rows()) == [(1,)]
    assert (
        "/b.json"
        in send("PUT", "uri=/b.json", json={"book": {"id": "one"}}).json()["errorResponse"]["message"]
    )
    assert send("PUT", place, json={"template": {"rows": 3}}).status_code == 400
    assert (
        send("GET", place).text
        == (hub.workspace.folder / "tde/book.json").read_text()
        == TEMPLATES["/tde/book.json"]
    )
    send("DELETE", place)
    assert not list((hub.workspace.folder / "tde").iterdir())


@pytest.mark.parametrize("uri", ["/../entities/Member.entity.json", "/tde/hook.py", "/tde/.hidden/a.json"])
def test_a_template_stays_in_its_folder(send, uri):
    response = send("PUT", f"uri={uri}&database=Schemas", content=TEMPLATES["/tde/book.json"])
    assert response.json()["errorResponse"]["messageCode"] == "BAD_INPUT"
    assert uri.removeprefix("/") in response.json()["errorResponse"]["message"]


def _multipart(*parts, end="--b--"):
    body = "".join(
        f'--b\r\nContent-Disposition: attachment; filename="{uri}"\r\n\r\n{text}\r\n' for uri, text in parts
    )
    return {"content": body + end, "headers": {"Content-Type": "multipart/mixed; boundary=b"}}


@pytest.mark.parametrize(
    ("method", "params", "more", "message"),
    [
        ("POST", "", _multipart(("/kept.json", "{}"), ("/bad.json", "{")), "/bad.json, at line 1"),
        ("POST", "", _multipart(("/kept.json", "{}"), end=""), "cut short"),
        ("PUT", "", {"content": "{}"}, "uri parameter is missing"),
        ("PUT", "uri=/kept%0D%0A.json", {"content": "{}"}, "cannot be a document's URI"),
        ("PUT", "uri=/kept.json", {"content": b"\xff"}, "not utf-8 text"),
        ("PUT", "uri=/kept.json&quality=high", {"content": "{}"}, "at quality"),
        ("PUT", "uri=/kept.json&database=Modules", {"content": "{}"}, "no database 'Modules'"),
        ("PUT", "uri=/kept.json&category=collections", {"content": "{}"}, "no document /kept.json"),
    ],
)
def test_a_faulty_write_stores_nothing(send, method, params, more, message):
    assert message in send(method, params, **more).json()["errorResponse"]["message"]
    assert send("HEAD", "uri=/kept.json").status_code == 404

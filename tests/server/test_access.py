import base64

import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from semhub import Hub
from semhub.server import sessions
from semhub.server.console.pages.sign_in import invitation
from tests.support import suppliers
from tests.support.server import serving

QUERY = {"query": "{ __typename }"}
ELSEWHERE = "http://elsewhere.example"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub.open(suppliers.write_project(tmp_path_factory.mktemp("access"))) as hub:
        yield hub


@pytest.fixture(scope="module")
def address(hub):
    with serving(hub) as address:
        yield address


@pytest.fixture
def secret(hub):
    yield hub.add_user("ada", "admin", pii=True)
    hub.revoke_user("ada")


@pytest.fixture
def client(address):
    with httpx2.Client(base_url=address) as client:
        yield client


@pytest.fixture
def browser(client, secret):
    client.post("/sign-in", data={"secret": secret})
    return client


def test_a_browser_is_sent_to_sign_in_and_then_back(client, secret):
    sent = client.get("/explore?q=a+b", headers={"Accept": "text/html"}, follow_redirects=True)
    assert (sent.url.path, sent.url.params["next"]) == ("/sign-in", "/explore?q=a+b")
    back = client.post("/sign-in", data={"secret": secret, "next": sent.url.params["next"]})
    assert back.headers["location"] == "/explore?q=a+b"


@pytest.mark.parametrize("target", ["//elsewhere.example", ELSEWHERE, "/\\elsewhere.example", "/\t/x"])
def test_signing_in_never_leads_to_another_site(client, secret, target):
    assert client.post("/sign-in", data={"secret": secret, "next": target}).headers["location"] == "/"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/sign-in", 200),
        ("/static/base.css", 200),
        ("/static/icon.svg", 200),
        ("/static/console.js", 401),
        ("/", 401),
    ],
)
def test_only_the_sign_in_page_and_its_files_are_public(client, path, status):
    assert client.get(path).status_code == status


def test_a_wrong_secret_sets_no_cookie(client):
    refused = client.post("/sign-in", data={"secret": "sh_wrong"})
    assert (refused.status_code, list(client.cookies)) == (403, [])


def test_the_cookie_is_protected_and_is_not_the_secret(client, secret):
    cookie = client.post("/sign-in", data={"secret": secret}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert secret not in cookie and "Secure" not in cookie
    by_proxy = client.post("/sign-in", data={"secret": secret}, headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in by_proxy.headers["set-cookie"]


@pytest.mark.parametrize("path", ["/", "/v1/ping", "/metrics", "/graphql?query={__typename}"])
def test_the_cookie_opens_every_route(browser, path):
    assert browser.get(path).is_success


def test_a_session_ends_with_its_user_though_the_name_comes_back(hub, browser):
    hub.revoke_user("ada")
    hub.add_user("ada", "admin")
    assert browser.get("/v1/ping").status_code == 401


def test_a_session_ends_in_time(browser, monkeypatch):
    later = sessions.time.time() + sessions.SESSION_SECONDS
    monkeypatch.setattr(sessions, "time", type("Clock", (), {"time": lambda: later}))
    assert browser.get("/v1/ping").status_code == 401


def test_signing_out_ends_the_session_on_the_server(browser):
    cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    token = browser.get("/").text.partition('name="token" value="')[2].partition('"')[0]
    browser.post("/sign-out", data={"token": token})
    assert browser.get("/v1/ping", headers={"Cookie": cookie}).status_code == 401


def test_an_invitation_works_once(hub, client, secret):
    link = invitation(hub, secret)
    assert secret not in link
    assert [client.get(link).status_code for _ in range(2)] == [303, 403]


@pytest.mark.parametrize("credentials", ["cookie", "basic"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        pytest.param({}, 200, id="a program"),
        pytest.param({"Sec-Fetch-Site": "same-origin"}, 200, id="our page"),
        pytest.param({"Sec-Fetch-Site": "same-site"}, 403, id="a sibling site"),
        pytest.param({"Sec-Fetch-Site": "cross-site"}, 403, id="another site"),
        pytest.param({"Origin": ELSEWHERE}, 403, id="another origin"),
        pytest.param({"Origin": "http://127.0.0.1:1"}, 403, id="another port"),
        pytest.param({"Origin": "null"}, 403, id="a sandboxed frame"),
    ],
)
def test_what_a_browser_adds_by_itself_authorises_no_other_sites_post(
    browser, secret, credentials, headers, status
):
    auth = ("ada", secret) if credentials == "basic" else None
    assert browser.post("/graphql", json=QUERY, headers=headers, auth=auth).status_code == status


def test_a_bearer_token_works_from_any_origin(client, secret):
    headers = {"Authorization": f"Bearer {secret}", "Origin": ELSEWHERE}
    assert client.post("/graphql", json=QUERY, headers=headers).status_code == 200


def test_another_site_cannot_sign_a_browser_in(client, secret):
    assert client.post("/sign-in", data={"secret": secret}, headers={"Origin": ELSEWHERE}).status_code == 403


def test_a_form_needs_the_sessions_token(browser):
    assert (
        browser.post("/query", data={"language": "sql", "query": "SELECT 1", "token": "é"}).status_code == 403
    )


@pytest.mark.parametrize("credentials", ["cookie", "basic"])
def test_a_websocket_opens_only_from_our_own_pages(address, browser, secret, credentials):
    headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
    if credentials == "basic":
        headers = {"Authorization": f"Basic {base64.b64encode(f'ada:{secret}'.encode()).decode()}"}
    options = {"additional_headers": headers, "subprotocols": ["graphql-transport-ws"], "proxy": None}
    with connect(f"ws{address[4:]}/graphql", origin=address, **options) as socket:
        socket.send('{"type": "connection_init"}')
        assert "connection_ack" in socket.recv(5)
    with pytest.raises(InvalidStatus):
        connect(f"ws{address[4:]}/graphql", origin=ELSEWHERE, **options)


def test_a_stored_document_cannot_run_as_a_page(browser):
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><script>alert(1)</script></html>'
    browser.put("/v1/documents?uri=/page.xml", content=page, headers={"Content-Type": "application/xml"})
    served = browser.get("/v1/documents?uri=/page.xml")
    assert "<script>" in served.text
    assert "sandbox" in served.headers["content-security-policy"]

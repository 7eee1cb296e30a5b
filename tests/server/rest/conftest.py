import httpx2
import pytest

from semhub import Hub
from semhub.model.access import Role
from tests.support.library import stock
from tests.support.server import serving


@pytest.fixture(scope="module")
def library_server(tmp_path_factory):
    """The URL of a server on the lending library, and a developer's name and secret."""
    with Hub.open(tmp_path_factory.mktemp("library")) as hub, serving(hub) as url:
        stock(hub)
        yield url, ("dana", hub.add_user("dana", Role.DEVELOPER))


@pytest.fixture(scope="module")
def library_client(library_server):
    url, login = library_server
    with httpx2.Client(base_url=url, auth=login, timeout=60) as client:
        yield client

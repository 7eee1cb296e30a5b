import pytest

from semhub import Hub
from tests.support.library import stock


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    with Hub.open(tmp_path_factory.mktemp("library")) as hub:
        stock(hub)
        yield hub


@pytest.fixture
def rows(library):
    """Runs a plan, and gives its rows by qualified column name."""

    def run(plan, **bindings):
        result = library.optic(plan, bindings)
        names = [column.qualified_name for column in result.columns]
        return [dict(zip(names, row, strict=True)) for row in result.rows()]

    return run

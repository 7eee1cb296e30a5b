import pytest

from tests.support.console import console


@pytest.fixture
def visit(demo):
    with console(demo) as sign_in:
        yield sign_in

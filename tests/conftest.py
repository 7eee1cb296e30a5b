import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of conformance cases and labelled data, which is not part of this repository."""
    folder = Path(os.environ.get("SEMHUB_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("the conformance cases are absent: set SEMHUB_SHARED")
    return folder


@pytest.fixture
def scenario(tmp_path):
    """An empty hub of suppliers and orders, which must be sound when the test ends."""
    from tests.support.scenario import Scenario

    scenario = Scenario(tmp_path)
    try:
        yield scenario
        scenario.check()
    finally:
        scenario.hub.close()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the tests that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """The demo project after its flow has run. Tests work on copies of it."""
    from semhub import Hub
    from semhub.demo import write_demo

    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    with Hub.open(folder) as hub:
        hub.run()
    return folder


@pytest.fixture
def demo(demo_folder, tmp_path):
    from semhub import Hub

    with Hub.open(shutil.copytree(demo_folder, tmp_path / "semhub-demo")) as hub:
        yield hub

"""What is installed elsewhere must hold the files that are not Python."""

from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

from tests.support.docs import REPOSITORY


def test_the_wheel_carries_the_demo_and_the_console(tmp_path):
    (wheel,) = WheelBuilder(str(REPOSITORY)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as archive:
        packed = set(map(Path, archive.namelist()))
    demo = REPOSITORY / "semhub/demo/project"
    folders = [*demo.iterdir(), *(REPOSITORY / "semhub/server/console").glob("[st]*/")]
    needed = {file.relative_to(REPOSITORY) for folder in folders for file in folder.rglob("*.*")}
    assert {demo / "tde", demo / "queries", demo / "graphql"} <= set(folders)
    assert needed - packed == set()

"""Follows the tutorial word for word."""

import re
import shlex
from pathlib import Path

import pytest

from semhub import Hub
from semhub.cli.app import run
from tests.support.docs import REPOSITORY, examples

PAGE = "docs/tutorial.md"


@pytest.fixture
def sample_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (REPOSITORY / PAGE).read_text()
    for name, content in re.findall(
        r"^`([\w-]+\.csv)`[^\n]*\n\n```csv\n(.*?)^```", text, re.DOTALL | re.MULTILINE
    ):
        Path(name).write_text(content)


def test_each_command_prints_what_the_page_shows(sample_files, capsys):
    for example in "".join(examples(PAGE, "console")).split("$ semhub ")[1:]:
        command, *shown = example.splitlines()
        if "--decisions" in command:
            header, pair = Path("result/review.csv").read_text().splitlines()
            assert pair.count("Priya") == 2
            Path("result/review.csv").write_text(f"{header}\nsame{pair}\n")
        assert run(shlex.split(command)) == 0, capsys.readouterr().err
        pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
        printed = capsys.readouterr().out
        assert re.fullmatch(pattern, printed), f"{command}\n{printed}"


def test_the_same_from_python(sample_files):
    exec(examples("docs/setup.md", "python")[0], {})
    with Hub.open("hub") as hub:
        assert hub.sql("SELECT count(*) FROM Customer").to_polars().item() == 6

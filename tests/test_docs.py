"""The README works as written, and the manual's links lead somewhere."""

import re
import shlex
import shutil

import pytest

from semhub.cli.app import run
from tests.support.docs import REPOSITORY, examples

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


def test_the_readme_masters_a_file_with_no_rules(tmp_path, monkeypatch, capsys):
    shutil.copy(REPOSITORY / "semhub/demo/project/input/crm/customers.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    for line in examples("README.md", "sh")[1].splitlines():
        assert run(shlex.split(line, comments=True)[1:]) == 0, (line, capsys.readouterr())
    assert "5 rows" in capsys.readouterr().err
    assert (tmp_path / "result" / "report.html").exists()


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_each_link_leads_to_a_file(page):
    targets = re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)[^)]*\)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []

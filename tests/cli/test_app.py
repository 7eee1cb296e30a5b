import os
import re
import signal
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import pytest

from semhub.cli.app import COMMANDS, run
from tests.support.processes import SEMHUB
from tests.support.suppliers import write, write_project

HEAVY = {"duckdb", "lxml", "numpy", "polars", "pyarrow", "pyoxigraph", "rdflib", "sqlglot", "starlette"}


def test_help_summarises_each_command_in_order_and_loads_no_heavy_library():
    script = (
        "import sys; from semhub.cli.app import run; run(['--help']); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert re.findall(r"─ (\w+) ─", done.stdout) == [*COMMANDS, "Options"]
    summarised = re.findall(r"^│ ([a-z-]+) +[A-Z]", done.stdout, re.MULTILINE)
    assert [name for name in summarised if name[0] != "-"] == [
        name for own in COMMANDS.values() for name in own
    ]
    assert HEAVY.isdisjoint(done.stderr.split())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_ends_a_command_with_one_line(tmp_path):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*SEMHUB, "user", "list"], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr == b"semhub: the disk is full. Free some disk space, then repeat the command.\n"


def test_a_closed_pipe_ends_a_command_in_silence(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*SEMHUB, "user", "list"], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_command_cleanly(tmp_path, stop):
    os.mkfifo(pipe := tmp_path / "ids")
    with subprocess.Popen([*SEMHUB, "delete", f"@{pipe}"], stderr=subprocess.PIPE) as command, pipe.open("w"):
        command.send_signal(stop)
        _, err = command.communicate(timeout=20)
    assert command.returncode == 130 and err.startswith(b"semhub: interrupted")


def test_a_folder_that_cannot_be_made_is_named(tmp_path, capsys):
    (tmp_path / ".semhub").touch()
    assert run(["verify", "-p", str(tmp_path)]) == 1
    assert ".semhub: File exists" in capsys.readouterr().err


def test_a_command_that_fails_outside_a_project_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(["sql", "SELECT * FROM Customer"]) == 1
    assert "Is -p missing?" in capsys.readouterr().err
    assert run(["sql", "SELECT 1"]) == 0
    assert "-p" not in capsys.readouterr().err


def test_a_review_sheet_is_not_passed_off_as_a_workbook(tmp_path, capsys):
    assert run(["review", "export", str(tmp_path / "queue.xlsx"), "-p", str(tmp_path)]) == 1
    assert "End the name in .csv" in capsys.readouterr().err
    assert not (tmp_path / "queue.xlsx").exists()


@pytest.mark.parametrize(
    "command", [("dedupe", "--out", "out"), ("load", "--entity", "Supplier")], ids=itemgetter(0)
)
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        pytest.param("--id firm --id code", "both firm and code", id="a key of two columns"),
        pytest.param("--id biling=code", "Did you mean billing?", id="a misspelt source"),
        pytest.param("--header-line 9", "Check --header-line", id="a header past the end"),
    ],
)
def test_a_slip_in_the_column_flags_is_refused(tmp_path, monkeypatch, capsys, command, flags, words):
    monkeypatch.chdir(write_project(tmp_path))
    write(tmp_path, "billing.csv", "firm,code,name\nA,1,Alder\nB,1,Birch\n")
    assert run([*command, "billing.csv", *flags.split()]) == 1
    assert words in capsys.readouterr().err

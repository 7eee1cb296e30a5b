"""The stewards' commands, on the demo."""

import csv

import pytest

from semhub.cli.app import run


@pytest.fixture
def semhub(demo, capsys, monkeypatch):
    demo.close()
    monkeypatch.chdir(demo.workspace.folder)

    def command(*arguments, exits=0):
        assert run(arguments) == exits, capsys.readouterr()
        printed = capsys.readouterr()
        return printed.err if exits else printed.out

    return command


def edit_queue(file, decisions, separator=","):
    with file.open(newline="", encoding="utf-8-sig") as text:
        rows = list(csv.DictReader(text))
    with file.open("w", newline="") as text:
        writer = csv.DictWriter(text, rows[0], delimiter=separator)
        writer.writeheader()
        writer.writerows(row | {"decision": decision} for row, decision in zip(rows, decisions, strict=True))
    return rows


def test_the_queue_goes_out_as_a_spreadsheet_and_its_decisions_come_back(semhub, tmp_path):
    semhub("review", "export", str(file := tmp_path / "queue.csv"))
    rows = edit_queue(file, ["Not same", "", "YES"], separator=";")
    assert (rows[2]["left_firstName"], rows[2]["right_firstName"]) == ("Katherine", "Kate")

    assert "1 same, 1 not the same" in semhub("review", "import", str(file))
    assert "no change" in semhub("review", "import", str(file))
    assert semhub("sql", "SELECT count(*) AS n FROM semhub.reviews", "--format", "csv").split() == ["n", "1"]


def test_a_word_that_is_no_decision_stops_the_whole_import(semhub, tmp_path):
    semhub("review", "export", str(file := tmp_path / "queue.csv"))
    edit_queue(file, ["same", "perhaps", ""])
    assert "line 3" in semhub("review", "import", str(file), exits=1)
    assert len(semhub("decisions").splitlines()) == 2


def test_a_decision_on_an_outdated_export_is_refused(semhub, tmp_path):
    semhub("review", "export", str(file := tmp_path / "queue.csv"))
    rows = edit_queue(file, ["", "", "same"])
    semhub("pin", rows[2]["left_entity"], "city", "Elsewhere")
    assert "has changed since you saw it" in semhub("review", "import", str(file), exits=1)


def test_merge_then_unmerge_prints_the_ids(semhub):
    [merged] = semhub("merge", "crm/301", "crm/302").split()
    assert merged in semhub("unmerge", merged, "--last").split()
    assert "equals a rebuild" in semhub("verify")


def test_a_pin_is_checked_against_the_model(semhub):
    assert "not a valid date" in semhub("pin", "crm/301", "birthDate", "soon", exits=1)
    semhub("pin", "crm/301", "birthDate", "1971-03-15")
    assert "pinned by a steward" in semhub("explain", "crm/301")
    semhub("pin", "crm/301", "birthDate", "--remove")
    assert "pinned by a steward" not in semhub("explain", "crm/301")


def test_a_former_id_is_explained_as_redirected_and_its_history_says_why(semhub):
    kept, former = sorted(
        (semhub("history", key).split()[0] for key in ("crm/302", "crm/303")), key=lambda id_: int(id_[1:])
    )
    semhub("merge", kept, former, "--reason", "one household")

    assert f"{former} was merged, and is redirected to {kept}." in semhub("explain", former)
    (line,) = [line for line in semhub("history", former).splitlines() if "one household" in line]
    assert f"merged into {kept}" in line


def test_a_blanked_property_is_listed_in_words(semhub):
    semhub("pin", "crm/301", "phone", "")
    assert "phone of crm/301 is blank" in semhub("decisions")


def test_the_queue_is_not_written_under_the_name_of_another_format(semhub):
    assert "End the name in .csv" in semhub("review", "export", "queue.json", exits=1)


def test_damage_that_shows_only_when_it_is_read_is_named(semhub, demo):
    for file in demo.workspace.data.glob("store/*.sst"):
        if len(content := bytearray(file.read_bytes())) > 50_000:
            content[len(content) // 3] ^= 0xFF
            file.write_bytes(content)
    assert "estore a backup" in semhub("verify", exits=1)

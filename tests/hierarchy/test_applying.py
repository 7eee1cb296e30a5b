import json
import random
import shlex
import shutil

import polars as pl
import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.hierarchy.problems import PlanRefusedError, StalePlanError
from semhub.hub.hierarchies.plans import forget_plan_tables
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError, InputError, RetiredError
from tests.support.accounts import ACCOUNT, CONTACT, TEXT, TO_ACCOUNT, inputs, load, table, write_project
from tests.support.docs import examples
from tests.support.suppliers import write

PAGE = "docs/hierarchies.md"
ACCOUNTS = table(
    ACCOUNT,
    *("M,crm,,Fir,20,1 Quay,Ayr", "M1,crm,M,Fir East,21"),
    *("N,erp,,Fir Ltd,20,2 Lane,Wick", "N1,erp,N,Fir E,21,3 Row,Tain", "N2,erp,N,Fir W,22", "O,web,,Oak"),
)
CONTACTS = table(CONTACT, "p,crm,M1,,a@fir.example", "q,erp,N1,Clerk,A@fir.example", "r,erp,N2", "s,erp,N")
MERGE = inputs(
    ["M,N"],
    keys=["M1,a", "N1,a", "p,b", "q,b"],
    remaps=["N2,account,parentid,M1"],
    functions=["erp,account,confidence.erp_account", "erp,contact,confidence.email"],
    groups=["account,address,street", "account,address,city"],
)
MERGED = {
    "account": [
        ("M", None, "Fir", "20", "2 Lane", "Wick"),
        ("M1", "M", "Fir East", "21", "3 Row", "Tain"),
        ("N2", "M1", "Fir W", "22", None, None),
        ("O", None, "Oak", None, None, None),
    ],
    "contact": [("p", "M1", "Clerk", "A@fir.example"), ("r", "N2", None, None)],
}


def project(folder, **options):
    write_project(folder, **options)
    write(folder, "source_explorer.json", examples(PAGE, "json")[0])
    email = 'def email(id, kind): return [(id, kind, "email", 2)]'
    write(folder, "modules/confidence.py", examples(PAGE, "python")[0] + email)
    return folder


def loaded(folder, accounts=ACCOUNTS, contacts=CONTACTS):
    hub = Hub.open(folder)
    load(hub, "account", accounts)
    load(hub, "contact", contacts)
    return hub


@pytest.fixture
def hub(tmp_path):
    with loaded(project(tmp_path / "project", pii=["email"])) as hub:
        yield hub


def rows(hub, query):
    return sorted(hub.sql(query).rows(), key=repr)


def values(hub):
    names = {"account": ACCOUNT, "contact": CONTACT}
    return {name: rows(hub, f"SELECT id, {', '.join(own[2:])} FROM {name}") for name, own in names.items()}


def every_view(hub):
    views = ("account", "contact", "semhub.crosswalk", "semhub.links", "semhub.lineage", "semhub.redirects")
    return [rows(hub, f"SELECT * FROM {view}") for view in views]


@pytest.mark.parametrize("lookup", [TO_ACCOUNT, TEXT], ids=["foreign keys", "lookups that the model lacks"])
def test_a_plan_is_one_commit_that_survives_reloads_and_can_be_undone(tmp_path, lookup):
    with loaded(project(tmp_path, lookup=lookup)) as hub:
        before, master, other = every_view(hub), hub.entity("crm/M").id, hub.entity("erp/N").id
        retired = hub.entity("erp/s").id
        plan = hub.plan_hierarchy(MERGE)
        assert every_view(hub) == before
        with pytest.raises(PlanRefusedError, match="UNMATCHED_DELETE s"):
            hub.apply_hierarchy(plan)

        commit = hub.commit
        applied = hub.apply_hierarchy(plan, delete_unmatched=True, reason="takeover")
        assert (applied.plan.status, applied.plan.bundle.reason) == ("applied", "takeover")
        assert not hub.apply_hierarchy(plan.id).changed
        assert hub.commit == commit + 1
        assert values(hub) == MERGED
        assert hub.entity(other).id == master
        assert applied.plan.trees.filter(id="N2").rows() == [
            ("M", "M", "N2", "M1", "account", "erp/N2", 2, True)
        ]
        with pytest.raises(RetiredError):
            hub.entity(retired)
        assert ("merged", other) in rows(hub, "SELECT kind, entity_id FROM semhub.changes")
        assert hub.lineage([master]).filter(property="street")["source_id"].to_list() == ["N"]
        load(hub, "account", ACCOUNTS)
        load(hub, "contact", CONTACTS)
        assert values(hub) == MERGED
        assert hub.verify() == []

        assert hub.undo_hierarchy(plan).plan.status == "undone"
        assert every_view(hub) == before
        assert not hub.undo_hierarchy(plan).changed
        hub.apply_hierarchy(plan, delete_unmatched=True)
        assert values(hub) == MERGED


def test_values_that_the_plan_left_alone_still_follow_their_source(hub):
    hub.apply_hierarchy(hub.plan_hierarchy(MERGE), delete_unmatched=True)
    load(hub, "account", table(ACCOUNT, "M,crm,,Fir Group,20,9 Pier,Ayr"))
    assert values(hub)["account"][0] == ("M", None, "Fir Group", "20", "2 Lane", "Wick")


def test_the_plan_outranks_merge_options_and_earlier_pins(hub):
    trust = {"default": True, "priorityOrder": {"sources": [{"sourceName": "erp", "weight": 9}]}}
    step = {"name": "merge", "stepDefinitionType": "merging", "targetEntityType": "account"}
    strategies = {"mergeStrategies": [{"strategyName": "trust", **trust}]}
    write(hub.workspace.folder, "steps/merging/merge.step.json", step | strategies)
    hub.pin("erp/N1", "phone", "99")
    hub.apply_hierarchy(hub.plan_hierarchy(MERGE), delete_unmatched=True)
    assert values(hub) == MERGED


def test_a_list_wins_whole(tmp_path):
    tags = {"datatype": "array", "items": TEXT}
    records = [{"id": "M", "source": "a", "tags": ["x", "y"]}, {"id": "N", "source": "b", "tags": ["z", "w"]}]
    with Hub.open(write_project(tmp_path, tags=tags)) as hub:
        load(hub, "account", records)
        hub.apply_hierarchy(hub.plan_hierarchy(inputs(["M,N"], bases=["b,2"])))
        assert hub.entity("a/M").values == {"id": "M", "tags": ["z", "w"]}


def test_ids_that_two_sources_share_are_written_with_their_source(tmp_path):
    accounts = table(ACCOUNT, "1,crm,,Fir", "2,crm,1,East", "1,erp,,Fir Ltd", "2,erp,1,West")
    with loaded(write_project(tmp_path), accounts, table(CONTACT, "1,erp,2")) as hub:
        assert "crm/1" in hub.plan_hierarchy(inputs(["1,1"])).errors[0].message
        plan = hub.plan_hierarchy(inputs(["crm/1,account:erp/1"], excluded=["erp/2"]))
        hub.apply_hierarchy(plan)
        assert hub.entity("erp/2").references[0].target == hub.entity("crm/1").id


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda hub: load(hub, "contact", table(CONTACT, "s,erp,N,Porter")), id="a record"),
        pytest.param(lambda hub: load(hub, "contact", table(CONTACT, "t,crm,M")), id="a new child"),
        pytest.param(
            lambda hub: (hub.workspace.folder / "modules/confidence.py").write_text(""), id="a hook"
        ),
    ],
)
def test_a_stale_plan_is_refused(hub, change):
    plan = hub.plan_hierarchy(MERGE)
    change(hub)
    with pytest.raises(StalePlanError, match="STALE_PLAN"):
        hub.apply_hierarchy(plan, delete_unmatched=True)


def test_an_edited_plan_is_refused_but_a_resaved_one_and_changes_elsewhere_are_not(hub, tmp_path):
    folder = tmp_path / "plan"
    hub.plan_hierarchy(MERGE, folder)
    file = folder / "merge_instructions.csv"
    written = pl.read_csv(file)
    for column, code in (("city", "GROUP_SPLIT M"), ("title", "STALE_PLAN")):
        written.filter(pl.col("column_name") != column).write_csv(file)
        with pytest.raises((PlanRefusedError, StalePlanError), match=code):
            hub.apply_hierarchy(folder, delete_unmatched=True)
    written.reverse().write_csv(file, separator=";", include_bom=True)
    load(hub, "account", table(ACCOUNT, "O,web,,Oak & Co"))
    assert hub.apply_hierarchy(folder, delete_unmatched=True).changed


def test_undo_waits_for_a_later_plan_that_depends_on_it(hub):
    before = values(hub)
    first = hub.apply_hierarchy(hub.plan_hierarchy(MERGE), delete_unmatched=True).plan
    second = hub.apply_hierarchy(hub.plan_hierarchy(inputs(["O,M"], excluded=["M1"]))).plan
    assert values(hub)["account"][::2] == [
        ("M1", "O", *MERGED["account"][1][2:]),
        ("O", None, "Oak", "20", "2 Lane", "Wick"),
    ]
    with pytest.raises(PlanRefusedError, match=second.id):
        hub.undo_hierarchy(first)
    hub.undo_hierarchy(second)
    hub.undo_hierarchy(first)
    assert values(hub) == before


def test_a_plan_whose_tables_were_erased_can_be_undone_but_not_applied(hub):
    before = values(hub)
    plan = hub.apply_hierarchy(hub.plan_hierarchy(MERGE), delete_unmatched=True).plan
    with hub.drafting("erase", Role.ADMIN) as draft:
        forget_plan_tables(draft)
        draft.commit()
    assert rows(hub, "SELECT * FROM merge_scoring.confidence_calculated") == []
    hub.undo_hierarchy(plan.id)
    assert values(hub) == before
    with pytest.raises(StalePlanError):
        hub.apply_hierarchy(plan.id, delete_unmatched=True)


def test_sql_shows_the_latest_plan_and_hides_personal_values(hub):
    query = examples(PAGE, "sql")[0]
    assert rows(hub, query) == []
    plan = hub.plan_hierarchy(MERGE)
    assert ("p", "title", "Clerk") in rows(hub, query)
    assert rows(hub, "SELECT * FROM utilities.to_smart_delete") == [("N",)]
    reader = hub.acting_as(Principal("ann", Role.READER, cleared=False))
    for view in ("merge_utilities.merge_instructions", "merge_scoring.confidence_calculated"):
        assert "@" in repr(rows(hub, f"SELECT * FROM {view}"))
        assert "@" not in repr(rows(reader, f"SELECT * FROM {view}"))
    assert "@" not in repr([own.rows() for own in reader.hierarchy_plan(plan.id).tables.values()])
    with pytest.raises(ForbiddenError):
        reader.apply_hierarchy(plan.id)
    hub.plan_hierarchy(inputs(["M,O"]))
    assert rows(hub, "SELECT * FROM utilities.to_smart_delete") == [("O",)]


def test_the_commands_of_the_manual(tmp_path, monkeypatch, capsys):
    loaded(project(tmp_path), ACCOUNTS.filter(pl.col("id") != "N2"), CONTACTS.head(2)).close()
    monkeypatch.chdir(tmp_path)
    commands = [shlex.split(line)[1:] for line in examples(PAGE, "sh")[0].splitlines()]
    assert [
        run(command) for command in [*commands, ["hierarchy", "list"], ["hierarchy", "show", "plan"]]
    ] == [0] * 6
    assert (tmp_path / "input/top_level_matches.csv").read_text() == "masterid,non_masterid\nM,N\n"
    assert "3 merged" in (printed := capsys.readouterr().out)
    assert "(undone)" in printed
    assert run(commands[0]) == 1  # It would overwrite the tables.
    (tmp_path / "input/remap_instruction.csv").write_text("objectid\n")
    assert run(commands[1]) == 1
    assert "Name it remap_instructions.csv" in capsys.readouterr().err


def test_the_duplicate_check_uses_match_options_where_no_key_is_named(hub):
    with pytest.raises(InputError, match="--key"):
        hub.check_duplicates()
    step = {"name": "match", "stepDefinitionType": "matching", "targetEntityType": "account"}
    rule = {
        "name": "phone",
        "weight": 1,
        "matchRules": [{"entityPropertyPath": "phone", "matchType": "exact"}],
    }
    options = {
        "matchRulesets": [rule],
        "thresholds": [{"thresholdName": "like", "action": "notify", "score": 1}],
    }
    write(hub.workspace.folder, "steps/matching/match.step.json", step | options)
    proposal = hub.check_duplicates({"contact": ["email", "email+title"]})
    assert proposal.top_level_matches.rows() == [("N", "M")]  # The larger tree.
    assert proposal.duplicate_keys["migrationid"].to_list() == ["M", "N", "M1", "N1", "p", "q"]


@pytest.mark.parametrize("seed", range(3))
def test_random_trees_stay_whole_and_undo_restores_them(tmp_path, seed):
    rng = random.Random(seed)
    accounts, contacts = [], []
    for side in "MNO":
        for n in range(8):
            cells = ",".join(rng.choice(["", "a", "b", "c"]) for _ in range(4))
            accounts.append(f"{side}{n},{side},{side + str(rng.randrange(n)) if n else ''},{cells}")
            contacts.append(f"{side}c{n},{side},{side}{rng.randrange(8)},{rng.choice(['', 'x', 'y'])}")
    movable = [row.split(",")[0] for row in accounts + contacts if row[1] != "0"]
    with loaded(write_project(tmp_path), table(ACCOUNT, *accounts), table(CONTACT, *contacts)) as hub:
        before, applied = every_view(hub), False
        while not applied:
            given = inputs(
                ["M0,N0", "M0,O0"],
                keys=[f"{id_},{id_[1:] if id_[0] == 'M' else rng.choice(movable)[1:]}" for id_ in movable],
                remaps=[
                    f"{id_},account,parentid,{rng.choice('MN')}{rng.randrange(8)}"
                    for id_ in rng.sample(movable[:21], 2)
                ],
                excluded=rng.sample(movable, 1),
                bases=[f"{side},{rng.randint(1, 3)}" for side in "MNO"],
                groups=["account,address,street", "account,address,city"],
            )
            plan = hub.plan_hierarchy(given)
            shuffled = hub.plan_hierarchy(
                {n: t.sample(fraction=1, shuffle=True, seed=seed) for n, t in given.items()}
            )
            assert all(shuffled.tables[name].equals(own) for name, own in plan.tables.items())
            if plan.errors:
                continue
            applied = True
            expected = records_of(hub)
            for id_, _, column, _, new, *_ in plan.tables["merge_instructions"].iter_rows():
                expected[id_][column] = new
            hub.apply_hierarchy(plan, delete_unmatched=True)
            after = records_of(hub)
            assert after == {
                id_: own for id_, own in expected.items() if id_ not in plan.tables["marked"]["id"]
            }
            for id_ in after:
                for _ in after:
                    id_ = after[id_].get("parentid") or after[id_].get("accountid") or id_
                assert id_ == "M0"
            assert not rows(hub, "SELECT * FROM semhub.links WHERE target_entity_id IS NULL")
            hub.undo_hierarchy(plan)
            assert every_view(hub) == before


def records_of(hub):
    frames = (hub.sql(f"SELECT * FROM {name}").to_polars() for name in ("account", "contact"))
    return {row["id"]: row for frame in frames for row in frame.drop("^.*_entity_id$").to_dicts()}


@pytest.fixture
def case(shared, tmp_path, monkeypatch):
    folder = shutil.copytree(shared / "cases/hierarchy", tmp_path / "case", copy_function=shutil.copyfile)
    for inner in (folder, *folder.rglob("*/")):
        inner.chmod(0o755)
    monkeypatch.chdir(folder)
    for name in ("account", "contact"):
        assert command(f"load records/{name}.csv --entity {name} --id id --source source") == 0
    return folder


def command(text):
    return run([*text.split(), "-p", "project"])


def csv_rows(file):
    return sorted(pl.read_csv(file, infer_schema=False).rows(), key=repr)


def test_the_conformance_case(case):
    assert command("hierarchy plan input --out plan") == 0
    assert csv_rows("plan/merge_instructions.csv") == csv_rows("expected/merge_instructions.csv")
    scoring = ("confidence_multiplier", "confidence_multiplier_expanded", "confidence_calculated")
    assert [len(csv_rows(f"plan/{name}.csv")) for name in scoring] == [7, 20, 20]
    assert command("hierarchy apply plan") == 1
    for verb, folder in (("apply plan --delete-unmatched", "expected"), ("undo plan", "records")):
        assert command(f"hierarchy {verb}") == 0
        with Hub.open("project") as hub:
            for name in ("account", "contact"):
                wanted = pl.read_csv(f"{folder}/{name}.csv", infer_schema=False).drop("source", strict=False)
                assert rows(hub, f"SELECT {', '.join(wanted.columns)} FROM {name}") == sorted(
                    wanted.rows(), key=repr
                )


def test_the_conformance_case_with_an_exclusion_then_no_remap_then_a_split_group(case):
    def problems(exit_code=0):
        assert command("hierarchy plan input --out plan") == exit_code
        return [row[1:3] for row in csv_rows("plan/problems.csv")]

    exclusions = write(case, "input/to_smart_delete_exclude.csv", "id\nD3\n")
    assert problems() == []
    assert ("D3", "contact", "accountid", "B1", "A1", None, "repoint") in csv_rows(
        "plan/merge_instructions.csv"
    )
    exclusions.unlink()
    (case / "input/remap_instructions.csv").unlink()
    assert problems() == [("UNMATCHED_DELETE", id_) for id_ in ("B3", "D2", "D3")]
    hook = case / "project/modules/confidence.py"
    hook.write_text(hook.read_text().replace(json.dumps("city"), ""))
    assert command("pin erp/B1 city Southby") == 0
    assert ("GROUP_SPLIT", "A1") in problems(1)
    assert command("hierarchy apply plan --delete-unmatched") == 1


def test_plans_that_name_records_by_a_flagged_id_are_for_the_cleared(tmp_path):
    with Hub.open(write_project(tmp_path, pii=["id"])) as hub:
        load(hub, "account", table(ACCOUNT, "M,crm", "N,erp"))
        contacts = table(("row", *CONTACT), "1,passport-4711,erp,N")
        hub.load(contacts, "contact", id="row", source="source")
        plan = hub.plan_hierarchy(inputs(["M,N"]))
        assert "passport-4711" in str(plan)
        steward = hub.sign_in(hub.add_user("kim", "steward"))
        assert rows(steward, "SELECT * FROM utilities.marked") == []
        for attempt in (
            lambda: str(steward.hierarchy_plan(plan.id)),
            lambda: steward.hierarchy_plan(plan.id).trees,
            lambda: steward.plan_hierarchy(inputs(["M,N"])),
            lambda: steward.apply_hierarchy(plan.id),
            lambda: steward.check_duplicates({"account": ["name"]}),
        ):
            with pytest.raises(ForbiddenError, match=r"contact\.id"):
                attempt()

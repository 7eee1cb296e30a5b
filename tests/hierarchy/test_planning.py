import pytest

from semhub import Hub
from semhub.model.errors import InputError
from tests.support.accounts import ACCOUNT, CONTACT, inputs, load, table, write_project
from tests.support.suppliers import write

HOOKS = """
def address(id, kind): return [(id, kind, "street", 3), {"rowid": id, "object_type": kind, "column_name": "city", "multiplier": 3}]
def street(id, kind): yield id, kind, "street", 3
def unsure(id, kind): return [(id, kind, "name", None), (id, kind, "id", 5)]
def raises(id, kind): raise KeyError(id)
def raises_late(id, kind): yield 1 / 0
def negative(id, kind): return [(id, kind, "name", -1)]
def fraction(id, kind): return [(id, kind, "name", 1.5)]
def another(id, kind): return [("M", kind, "name", 2)]
def unknown(id, kind): return [(id, kind, "nmae", 2)]
def twice(id, kind): return [(id, kind, "name", 2)] * 2
def number(id, kind): return 2
"""  # noqa: E501
ADDRESS = ["account,address,street", "account,address,city"]


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("project"))
    write(folder, "modules/weigh.py", HOOKS)
    accounts = [
        *("M,crm,,Fir,,1 Quay,Ayr", "M1,crm,M,Fir East,11,,Oban", "M2,crm,M,Fir West"),
        *(
            "N,erp,,Fir Ltd,20,2 Lane,Wick",
            "N1,erp,N,Fir E,21,3 Row,Tain",
            "N2,erp,N,Fir W,0",
            "O,web,,Firs,30",
        ),
    ]
    contacts = ["p1,crm,M1,Clerk", "p2,crm,M2,Clerk", "q1,erp,N1,Clerk,a@fir.example", "q2,erp,N2"]
    with Hub.open(folder) as hub:
        load(hub, "account", table(ACCOUNT, *accounts))
        load(hub, "contact", table(CONTACT, *contacts))
        yield hub


def plan(hub, roots=("M,N",), **tables):
    return hub.plan_hierarchy(inputs(roots, **tables))


def problems(found):
    return [(problem.code, problem.id) for problem in found]


def pairs(planned):
    return {other: (master, key) for *_, master, other, key in planned.tables["matched_rows"].iter_rows()}


def changes(planned):
    rows = planned.tables["merge_instructions"].iter_rows()
    return {(id_, column): (new, reason) for id_, _, column, _, new, _, reason in rows}


@pytest.mark.parametrize(
    ("tables", "code", "record"),
    [
        pytest.param({"roots": ["M,X"]}, "BAD_ROOT", "X", id="unknown root"),
        pytest.param({"roots": ["M,"]}, "BAD_ROOT", "", id="blank root"),
        pytest.param({"roots": ["M,N1"]}, "BAD_ROOT", "N1", id="root with a parent"),
        pytest.param({"roots": ["M,crm/M"]}, "BAD_ROOT", "M", id="equal roots"),
        pytest.param({"roots": ["M,q1"]}, "BAD_ROOT", "q1", id="roots of two types"),
        pytest.param({"roots": ["M,N", "O,N"]}, "BAD_ROOT", "N", id="non-master twice"),
        pytest.param({"roots": ["M,N", "N,O"]}, "BAD_ROOT", "N", id="non-master also master"),
        pytest.param({"keys": ["X,k"]}, "UNKNOWN_RECORD", "X", id="key of nothing"),
        pytest.param({"excluded": ["X"]}, "UNKNOWN_RECORD", "X", id="exclusion of nothing"),
        pytest.param({"remaps": ["X,account,parentid,M"]}, "BAD_REMAP", "X", id="remap of nothing"),
        pytest.param({"remaps": ["N1,account,parentid,X"]}, "BAD_REMAP", "N1", id="remap to nothing"),
        pytest.param({"remaps": ["N1,contact,accountid,M"]}, "BAD_REMAP", "N1", id="remap as another type"),
        pytest.param({"remaps": ["N1,account,name,M"]}, "BAD_REMAP", "N1", id="remap of no lookup"),
        pytest.param({"remaps": ["N1,account,parentid,p1"]}, "BAD_REMAP", "N1", id="remap to another type"),
        pytest.param({"remaps": ["N,account,parentid,M"]}, "BAD_REMAP", "N", id="remap of a root"),
        pytest.param(
            {"remaps": ["q1,contact,accountid,M", "q1,contact,accountid,M1"]}, "BAD_REMAP", "q1", id="two"
        ),
        pytest.param(
            {"remaps": ["N1,account,parentid,N2", "N2,account,parentid,N1"]}, "CYCLE", "N1", id="cycle"
        ),
        pytest.param({"keys": ["M1,k", "M2,k", "N1,k"]}, "AMBIGUOUS_MATCH", "N1", id="two masters"),
        pytest.param({"excluded": ["q2"]}, "DANGLING_REFERENCE", "q2", id="parent has no master"),
        pytest.param(
            {"functions": ["erp,account,weigh.street"], "groups": ADDRESS}, "GROUP_SPLIT", "M", id="split"
        ),
    ],
)
def test_errors(hub, tables, code, record):
    planned = plan(hub, **tables)
    assert set(problems(planned.errors)) == {(code, record)}
    assert planned.status == "blocked"
    with pytest.raises(InputError, match=code):
        hub.apply_hierarchy(planned, delete_unmatched=True)


@pytest.mark.parametrize(
    "name",
    ["raises", "raises_late", "negative", "fraction", "another", "unknown", "twice", "number", "absent"],
)
def test_a_faulty_confidence_function_is_an_error(hub, name):
    assert problems(plan(hub, functions=[f"erp,account,weigh.{name}"]).errors) == [("BAD_MULTIPLIER", "N")]


def test_errors_are_collected(hub):
    planned = plan(hub, ["M,X"], keys=["Y,k"], remaps=["Z,account,parentid,M"])
    assert [problem.code for problem in planned.errors] == ["BAD_REMAP", "BAD_ROOT", "UNKNOWN_RECORD"]


def test_most_shared_keys_win_and_then_the_parents_pair(hub):
    keys = [
        "M1,b",
        "M1, Straße ",
        "M2,b",
        "N1,B",
        "N1,STRASSE",
        "M2,w",
        "N2,w",
        "p1,c",
        "p2,c",
        "q1,c",
        "q2,c",
        "N2, ",
    ]
    planned = plan(hub, ["M,N", "M,N"], keys=keys)
    expected = {"N": ("M", None), "N1": ("M1", "b"), "N2": ("M2", "w"), "q1": ("p1", "c"), "q2": ("p2", "c")}
    assert pairs(planned) == expected
    assert problems(planned.warnings) == [("DUPLICATE_LEFT", "M1"), ("DUPLICATE_LEFT", "p1")]
    assert changes(planned)["M2", "phone"] == ("0", "fill")


def test_unpaired_records_are_marked_deepest_first_with_a_warning(hub):
    planned = plan(hub, keys=["M1,k", "q1,k"])
    assert planned.tables["marked"]["id"].to_list() == ["q1", "q2", "N1", "N2", "N"]
    assert [problem.id for problem in planned.unmatched] == ["N1", "N2", "q1", "q2"]


def test_remapped_and_excluded_records_and_their_descendants_do_not_pair(hub):
    keys = ["M1,a", "N1,a", "p1,b", "q1,b", "M2,c", "N2,c", "p2,d", "q2,d"]
    planned = plan(hub, keys=keys, remaps=["N1,Account,ParentId,M2"], excluded=["N2"])
    assert set(pairs(planned)) == {"N"}
    assert planned.tables["marked"].rows() == [("N", "account", "M")]
    assert changes(planned)["N1", "parentid"] == ("M2", "remap")
    assert changes(planned)["N2", "parentid"] == ("M", "repoint")


def test_a_remap_to_a_record_that_goes_ends_at_its_master(hub):
    planned = plan(hub, keys=["M2,k", "N1,k"], remaps=["M1,account,parentid,N1"], excluded=["M1"])
    assert changes(planned)["M1", "parentid"] == ("M2", "remap")


def test_ties_break_by_side_base_and_id(hub):
    assert changes(plan(hub, ["M,N", "M,O"])) == {("M", "phone"): ("20", "fill")}
    assert changes(plan(hub, ["M,N", "M,O"], bases=["crm,3", "WEB,3"])) == {("M", "phone"): ("30", "fill")}
    assert ("M", "name") not in changes(plan(hub, functions=["erp,account,weigh.unsure"]))


def test_a_group_is_copied_whole_blanks_included(hub):
    keys = ["M1,k", "N1,k"]
    assert changes(plan(hub, keys=keys))["M1", "street"] == ("3 Row", "fill")
    assert ("M1", "street") not in changes(plan(hub, keys=keys, groups=ADDRESS))
    taken = changes(plan(hub, ["N,M"], keys=keys, groups=ADDRESS, functions=["crm,account,weigh.address"]))
    assert (taken["N1", "street"], taken["N1", "city"]) == ((None, "confidence"), ("Oban", "confidence"))


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"roots": []}, "top_level_matches is missing"),
        ({"bases": ["crm,0"]}, "source_confidence, at line 1: the base '0'"),
        ({"bases": ["crm,2", "crm,3"]}, "line 2: an earlier row"),
        ({"groups": ["account,a,city", "account,b,city"]}, "an earlier row"),
        ({"groups": ["account,a,cty"]}, "Did you mean city"),
        ({"functions": ["erp,acount,f"]}, "Did you mean account"),
        ({"functions": ["erp,account"]}, "function is blank"),
    ],
)
def test_faulty_settings_are_refused_with_their_place(hub, tables, message):
    with pytest.raises(InputError, match=message):
        plan(hub, **tables)


def test_a_cycle_in_the_records_is_an_error(tmp_path):
    with Hub.open(write_project(tmp_path)) as hub:
        load(hub, "account", table(ACCOUNT, "M,a", "N,a", "X,a,Y", "Y,a,X", "W,a,X"))
        assert problems(plan(hub).errors) == [("CYCLE", "X")]


def test_deep_chains_with_one_key_pair_from_the_top_down(tmp_path):
    depth = 300
    chains = [f"{side}{n},{side},{side + str(n - 1) if n else ''}" for side in "MN" for n in range(depth)]
    with Hub.open(write_project(tmp_path)) as hub:
        load(hub, "account", table(ACCOUNT, *chains))
        planned = plan(hub, ["M0,N0"], keys=[f"{row.split(',')[0]},same" for row in chains])
    assert planned.tables["marked"].rows() == [(f"N{n}", "account", f"M{n}") for n in reversed(range(depth))]

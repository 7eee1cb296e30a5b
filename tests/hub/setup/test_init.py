import json
import shutil

import polars as pl
import pytest

import semhub
from semhub import Hub
from semhub.cli.app import run
from semhub.hub.validation import validate
from semhub.model.errors import SemhubError
from tests.support.api import ask_one
from tests.support.customer_files import COLUMNS, ID_FLAGS, customer_tables, groups, groups_in, write_files

TABLES, TRUTH = customer_tables(60)
ORDERS = TABLES["crm"].select(order_id="A" + pl.col("Cust No"), customer_id="Cust No", total=pl.lit("9,50"))


def files_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".semhub" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def started(folder, table, **options):
    """The datatypes that a table gets, and the rows that come out of the hub."""
    added = semhub.init(folder, {"erp": table}, "Thing", match=False, **options)
    with Hub.open(folder) as hub:
        assert hub.run().succeeded
        return {name: own.datatype for name, own in added.properties.items()}, hub.view("Thing")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("customers")
    *customers, orders = map(str, write_files(folder, TABLES | {"orders": ORDERS}))
    project = str(folder / "hub")
    assert (
        run(["init", project, "--from", *customers, "--entity", "Customer", "--trust", "crm", *ID_FLAGS]) == 0
    )
    references = "--references", "customer_id=Customer@crm"
    assert (
        run(
            ["add", orders, "--entity", "Order", "--id", "order_id", *references, "--no-match", "-p", project]
        )
        == 0
    )
    with Hub.open(project) as hub:
        assert hub.commit == 0
        assert hub.run().succeeded
    return folder


@pytest.fixture
def hub(original, tmp_path):
    with Hub.open(shutil.copytree(original / "hub", tmp_path / "hub")) as opened:
        yield opened


def test_run_gives_the_clusters_of_dedupe(original, hub):
    findings = validate(hub.workspace.folder)
    assert not findings.faults + findings.warnings
    deduplicated = semhub.dedupe([original / f"{source}.csv" for source in TABLES], columns=COLUMNS)
    assert groups_in(hub) == groups(deduplicated.clusters.rows())
    true = groups((*key.split("/"), person) for key, person in TRUTH.items())
    assert len(true & groups_in(hub)) > 0.85 * len(true)


def test_orders_follow_their_customer_and_no_other_with_that_id(hub):
    hub.merge("crm/001", "crm/002")
    owners = dict(
        hub.sql("SELECT 'A' || source_id, entity_id FROM semhub.crosswalk WHERE source = 'crm'")
        .to_polars()
        .rows()
    )
    for on in ("o.customer_id = c.crm_id", "o.customer_id_entity_id = c._entity_id"):
        joined = hub.sql(f'SELECT order_id, c._entity_id FROM "Order" o JOIN Customer c ON {on}').to_polars()
        assert sorted(joined.rows()) == sorted(owners.items())
    prefix = "PREFIX o: <http://example.org/Order-1.0.0/Order/>"
    edges = hub.sparql(prefix + "SELECT ?id ?customer { ?order o:order_id ?id ; o:customer_id ?customer }")
    assert {id_: iri.rpartition(":")[2] for id_, iri in edges.to_polars().rows()} == owners
    found = ask_one(hub, '{ customer(id: "crm/002") { orders { nodes { order_id } } } }')["orders"]["nodes"]
    assert {each["order_id"] for each in found} == {id_ for id_ in owners if owners[id_] == owners["A001"]}


def test_the_next_nights_file_updates_its_source(hub, tmp_path):
    """Alone, its date would be ambiguous."""
    changed = (
        TABLES["billing"]
        .head(2)
        .with_columns(birth_date=pl.lit("03/04/1990"), acct_no=pl.Series(["001", "900"]))
    )
    changed.write_csv(file := tmp_path / "export-2.csv")
    loaded = hub.load(file, as_source="billing")
    assert (loaded.tally.added, loaded.tally.updated, loaded.rejected) == (1, 1, 0)
    born = "SELECT count(*) FROM semhub.lineage WHERE source = 'billing' AND value = '1990-03-04'"
    assert hub.sql(born).to_polars().item() > 0

    def rerun(**options):
        return hub.run(steps=["load-billing"], **options).jobs[0].steps[0].counts

    assert "is not read again" in rerun().warnings[0]
    assert rerun(force=True).tally.updated == 1


def test_a_load_of_what_the_flow_read_changes_nothing(original, hub):
    assert hub.load(original / "shop.csv", as_source="shop").tally.unchanged == len(TABLES["shop"])


def test_a_clone_makes_the_same_statistics_from_the_same_inputs(original, hub, tmp_path):
    clone = shutil.copytree(original / "hub", tmp_path / "clone", ignore=shutil.ignore_patterns(".semhub"))
    with Hub.open(clone) as cloned:
        cloned.run()
        assert groups_in(cloned) == groups_in(hub)


def test_a_clone_with_other_inputs_says_what_to_do(tmp_path):
    write_files(tmp_path, {"crm": TABLES["crm"]})
    semhub.init(tmp_path, tmp_path / "crm.csv", "Customer", id="Cust No")
    shutil.rmtree(tmp_path / ".semhub")
    write_files(tmp_path, {"crm": TABLES["crm"].head(20)})
    assert "semhub retrain" in validate(tmp_path).warnings[0]
    with Hub.open(tmp_path) as hub:
        with pytest.raises(SemhubError, match="semhub retrain"):
            hub.run()
        hub.retrain()
        assert hub.run().succeeded


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entity": "Two words"}, "cannot name an entity type"),
        ({"id": "nothing"}, "no column 'nothing'"),
        ({"id": {"cmr": "Cust No"}}, "none of the sources"),
        ({"trust": ["erp"]}, "no source 'erp'"),
        ({"references": {"Town": "Place@x"}}, "no entity type 'Place'"),
        ({"match_options": "absent.json"}, "cannot be read"),
    ],
)
def test_a_fault_leaves_nothing_behind(original, tmp_path, options, message):
    with pytest.raises(SemhubError, match=message):
        semhub.init(tmp_path / "a" / "b", original / "crm.csv", **{"entity": "Customer"} | options)
    assert not list(tmp_path.iterdir())


def test_a_project_is_not_overwritten(original, hub):
    before = files_of(folder := hub.workspace.folder)
    with pytest.raises(SemhubError, match="holds a project already"):
        semhub.init(folder, original / "crm.csv", "Customer")
    with pytest.raises(SemhubError, match="has a source crm already"):
        hub.add(original / "crm.csv", "Customer")
    with pytest.raises(SemhubError, match="ids may overlap"):
        hub.add({"returns": ORDERS}, "Return", references={"customer_id": "Customer"})
    assert files_of(folder) == before


def test_a_column_has_a_datatype_only_if_every_value_fits(tmp_path):
    columns = {
        "code": (["007", "7"], "string"),
        "agent": (["007", "12"], "string"),
        "zip": (["12345", "54321"], "string"),
        "qty": (["3", "n/a"], "integer"),
        "price": (["3", "4"], "decimal"),
        "weight": (["1.234,5", "2"], "decimal"),
        "fee": (["1.5E+03", "２.５"], "decimal"),
        "cost": (["€3", "$4"], "string"),
        "since": (["31/01/2024", "1 Feb 2024"], "date"),
        "until": (["2024-01-31", "2024-02-30"], "string"),
        "due": (["01/02/2024", "03/04/2024"], "string"),
        "seen": (["2024-01-31 10:30", "2024-02-01"], "dateTime"),
        "active": (["Yes", "no"], "boolean"),
    }
    datatypes, rows = started(tmp_path, pl.DataFrame({name: values for name, (values, _) in columns.items()}))
    assert datatypes == {name: datatype for name, (_, datatype) in columns.items()}
    assert sorted(rows["code"]) == ["007", "7"]
    assert sorted(rows["weight"]) == [2, 1234.5]


def test_any_header_makes_a_property(tmp_path):
    headers = [
        "2nd line",
        "%",
        "text",
        "div",
        "root",
        "Größe (cm)",
        "a.b",
        "A B",
        "it's",
        "*",
        "_entity_id",
        "envelope",
        "姓",
    ]
    datatypes, rows = started(
        tmp_path, pl.DataFrame({header: [f"v{n}x"] for n, header in enumerate(headers)})
    )
    assert len(datatypes) == len(headers)
    assert rows.row(0)[: len(headers)] == tuple(f"v{n}x" for n in range(len(headers)))


def test_lists_become_arrays(tmp_path):
    (file := tmp_path / "erp.json").write_text(json.dumps([{"id": 1, "tags": ["a", "b"]}]))
    semhub.init(tmp_path, file, "Thing", id="id", match=False)
    with Hub.open(tmp_path) as hub:
        hub.run()
        assert sorted(hub.view("Thing_tags")["tags"]) == ["a", "b"]


def test_a_type_may_refer_to_itself(tmp_path):
    staff = pl.DataFrame({"id": ["1", "2"], "boss": [None, "1"]})
    rows = started(tmp_path, staff, id="id", references={"boss": "Thing"})[1].sort("id")
    assert rows["boss_entity_id"].to_list() == [None, rows["_entity_id"][0]]


def test_a_reference_into_a_file_of_several_sources_names_one(tmp_path):
    people = pl.DataFrame({"system": ["a", "b"], "id": ["1", "1"], "name": ["Ann", "Bo"]})
    assert "id" not in started(tmp_path, people, id="id", source="system")[0]
    with Hub.open(tmp_path) as hub:
        orders = {"orders": pl.DataFrame({"id": ["9"], "buyer": ["1"]})}
        hub.add(orders, "Order", id="id", references={"buyer": "Thing@b"}, match=False)
        hub.run()
        assert hub.sql('SELECT name FROM "Order" JOIN Thing ON buyer = b_id').to_polars().rows() == [("Bo",)]


@pytest.mark.parametrize("kind", ["rules", "learned"])
def test_given_options_match_as_they_do_in_dedupe(original, tmp_path, kind):
    files, options = [original / "crm.csv", original / "shop.csv"], tmp_path / "match-options.json"
    ids = {"crm": "Cust No", "shop": "c1"}
    if kind == "learned":
        semhub.dedupe(files, tmp_path, id=ids)
    else:
        rule = {"entityPropertyPath": "E-mail", "matchType": "exact"}
        rulesets = [{"name": "mail", "weight": 5, "matchRules": [rule]}]
        thresholds = [{"thresholdName": "same", "score": 5, "action": "merge"}]
        options.write_text(json.dumps({"matchRulesets": rulesets, "thresholds": thresholds}))
    semhub.init(tmp_path / "hub", files, "Customer", id=ids, match_options=options)
    with Hub.open(tmp_path / "hub") as hub:
        hub.run()
        assert groups_in(hub) == groups(semhub.dedupe(files, id=ids, match_options=options).clusters.rows())

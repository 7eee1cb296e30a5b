import polars as pl
import pytest

from semhub.merging.tables import merge_table
from semhub.model.documents import Documents
from semhub.model.errors import ConfigError
from semhub.paths.terms import relative
from semhub.paths.triples import embedded_triples
from semhub.project.resources import ProjectResources
from tests.support.merging import TRUST, golden, merge, merger_of, step, supplier, values

HOOK = {"at": "/own.xqy", "function": "my-hook"}
ON_NAME = step(rules={"name": {"mergeModulePath": "/own.sjs", "mergeModuleFunction": "myHook", "glue": "+"}})
RECORDS = [supplier("erp/1", 2, name="Fir"), supplier("web/1", name="Elm"), supplier("web/2", name=" ")]


@pytest.fixture
def hooked(tmp_path):
    def write(options, body):
        (tmp_path / "modules").mkdir()
        (tmp_path / "modules" / "own.py").write_text(f"from rdflib import *\ndef my_hook(*a):\n    {body}")
        return merger_of(options, resources=ProjectResources(tmp_path))

    return write


def test_a_property_hook_may_reorder_and_invent_values(hooked):
    merger = hooked(ON_NAME, "return [a[1][1], {'values': a[2]['glue'].join(v['values'] for v in a[1])}]")

    assert values(merger, *RECORDS)["name"] == ["Elm", "Fir+Elm"]
    assert merge(merger, RECORDS, properties=["name"]).origins["row"].to_list() == [1, None]
    (explained,) = merger.explain(Documents.of(RECORDS))
    assert [(c.text, c.kept) for c in explained.candidates][:3] == [
        ("Elm", True),
        ("Fir+Elm", True),
        ("Fir", False),
    ]


def test_a_property_hook_is_told_each_source(hooked):
    merger = hooked(ON_NAME, "return {'values': [a[0], *a[1][0]['sources'][0].values()]}")
    assert values(merger, *RECORDS)["name"] == ["name", "/erp/1.json", "erp", "2024-03-02T00:00:00+00:00"]


def test_a_property_hook_serves_a_plain_table(hooked, tmp_path):
    options = hooked(ON_NAME, "return sorted(a[1], key=lambda v: v['values'])").options
    members = pl.DataFrame({"entity_id": ["A", "A"], "source": "erp"})
    table = merge_table(pl.DataFrame({"name": ["Fir", "Elm"]}), members, options, ProjectResources(tmp_path))
    assert table.rows() == [("A", "Elm")]


@pytest.mark.parametrize("returned", ["{}", "[{}]", "(t for t in [{}, {}])"])
def test_a_triple_hook_gets_its_parameters_and_replaces_the_union(hooked, returned):
    triple = "(URIRef('count'), URIRef('is'), Literal(a[3]['someParam'] + len(a[1])))"
    merger = hooked(step(tripleMerge={**HOOK, "some-param": 4}), "return " + returned.replace("{}", triple))
    own = {"triple": {"subject": "urn:s", "predicate": "urn:p", "object": "urn:o"}}

    merged = golden(merger, supplier("crm/1", triples=[own]), *RECORDS)

    subject, _, object_ = embedded_triples(Documents.of([merged]))["triple"].item().split()
    assert (relative(subject[1:-1]), object_) == ("count", '"8"^^<http://www.w3.org/2001/XMLSchema#integer>')


def test_a_collections_hook_gives_the_whole_list(hooked):
    merger = hooked(
        step(targetCollections={"onMerge": {**HOOK, "tag": "t"}}), "return [a[0], *a[1], a[2]['tag']]"
    )
    assert golden(merger, *RECORDS[:2]).collections == ["on-merge", "/erp/1.json", "/web/1.json", "t"]


@pytest.mark.parametrize("failure", ["1 / 0", "42", "[{'values': object()}]", "(1 / 0 for _ in 'x')"])
@pytest.mark.parametrize(
    "options",
    [
        ON_NAME,
        step(tripleMerge=HOOK),
        *(step(targetCollections={event: HOOK}) for event in ("onMerge", "onArchive", "onNoMatch")),
    ],
    ids=["property", "triples", "merge", "archive", "no match"],
)
@pytest.mark.parametrize("bystanders", [1, 40], ids=["trees", "columns"])
def test_a_failing_hook_is_named_and_costs_only_its_entity(hooked, options, failure, bystanders):
    merger = hooked(options, f"return {failure} if '/bad/' in str(a) else []")
    culprit = [supplier("bad/1", name="X")] + ([] if "onNoMatch" in str(options) else RECORDS[:1])

    merged = merge(merger, culprit, *[RECORDS[:2]] * bystanders, properties=["name"])

    assert list(merged.failures) == ["E1"]
    assert "my_hook" in str(merged.failures["E1"])
    assert merged.entity_ids.to_list() == [f"E{n + 2}" for n in range(bystanders)]
    assert len(merged.golden) == len(merged.served) == bystanders
    assert "E1" not in merged.origins["entity_id"]


def test_a_missing_hook_is_refused_only_if_it_is_used(tmp_path):
    resources = ProjectResources(tmp_path)
    unused = step(TRUST, algorithms={"custom": [{"name": "spare", **HOOK}]})
    assert values(merger_of(unused, resources=resources), *RECORDS) == {"name": "Fir"}
    with pytest.raises(ConfigError, match=r"modules/own.py.*def my_hook\(property_name, values, rule\)"):
        merger_of(ON_NAME, resources=resources)

"""MarkLogic's own mastering cases, through a running server and, where they master, as flows too."""

import json
from collections import Counter
from contextlib import contextmanager
from itertools import combinations

import httpx2
import pytest

from semhub import Hub
from semhub.hub.mastering.golden import merger_for
from semhub.merging.envelopes import merged_uri
from semhub.model.access import Role
from semhub.model.documents import Document, Documents, Format
from semhub.model.merge_options import Event
from semhub.paths.nodes import envelope_part, root
from semhub.paths.triples import embedded_triples
from semhub.project.match_options.reader import read_match_options
from semhub.project.match_options.writer import write_match_options
from semhub.project.spelling import kebab_case
from tests.support.envelopes import flattened, holders_at
from tests.support.server import serving
from tests.support.suppliers import write

CASES = """
    dh-master-239-persons dh-match-document-xpath dh-match-patient-pairs dh-match-reduce
    dh-match-structured-array dh-match-structured-namespaced-xml dh-match-zip dh-match-zip-legacy-options
    dh-merge-json-priority-order dh-merge-retain-duplicates dh-merge-xml-time-weight dh-unmerge-remove-one
    sm-master-chain sm-master-filter sm-master-merge-and-notify sm-master-no-filter sm-master-target-entity
    sm-match-custom-content-collection sm-match-json-metaphone-scores sm-match-xml-last-page
    sm-match-xml-namespaced sm-match-xml-score-equals-threshold sm-match-xml-thresholds
    sm-merge-by-length sm-merge-by-source sm-merge-json-array-limit sm-merge-json-full
    sm-merge-json-nested-paths sm-merge-xml-default-strategy sm-merge-xml-full sm-merge-xml-nested-paths
    sm-merge-xml-remerge sm-merge-xml-timestamp sm-unmerge-json-blocks sm-unmerge-xml-history
""".split()  # noqa: SIM905

# Our values, where we differ on purpose. docs/marklogic.md gives the reasons.
DIFFERENCES = {
    "dh-match-patient-pairs": lambda expect: expect.update(pair_count=21),
    "sm-merge-xml-remerge": lambda expect: expect["merged"]["members"].remove("$merged"),
}


class Case:
    def __init__(self, folder, project):
        self.folder, self.project, self.merged = folder, project, None
        self.spec = json.loads((folder / "case.json").read_text())
        self.call, self.expect = self.spec["call"], self.spec["expect"]
        DIFFERENCES.get(folder.name, lambda _: None)(self.expect)
        for file in self.spec["models"]:
            write(project, f"entities/{file.rpartition('/')[2]}", self.text(file))
        for uri, file in self.spec["resources"].items():
            write(project, f"src/main/ml-data/{uri}", self.text(file))

    def text(self, file):
        return (self.folder / file).read_text()

    @contextmanager
    def served(self):
        with Hub.open(self.project) as self.hub, serving(self.hub) as url:
            login = ("dana", self.hub.add_user("dana", Role.DEVELOPER, pii=True))
            with httpx2.Client(base_url=url, auth=login, timeout=120) as self.client:
                self._write_documents()
                yield

    def _write_documents(self):
        parts = []
        for uri, file in self.spec["documents"].items():
            document = Document(uri, self.text(file), Format(file.rpartition(".")[2]))
            titles = [node.text for node in root(document).descendants() if node.name == "title"]
            names = [titles[0] if name == "$entity" else name for name in self.spec["collections"]]
            for category, body in (
                ("metadata", json.dumps({"collections": names})),
                ("content", document.content),
            ):
                parts.append(
                    f'--cut\r\nContent-Disposition: attachment; filename="{uri}"; category={category}\r\n\r\n{body}\r\n'
                )
        headers = {"Content-Type": "multipart/mixed; boundary=cut"}
        self.client.post(
            "/v1/documents", content="".join(parts) + "--cut--", headers=headers
        ).raise_for_status()

    def ask(self, method, resource, content=None, **parameters):
        given = {f"rs:{name}": value for name, value in parameters.items() if value is not None}
        response = self.client.request(method, f"/v1/resources/{resource}", params=given, content=content)
        assert response.is_success, response.text
        return response

    def save_options(self):
        for side in ("match", "merge"):
            if file := self.call.get(f"{side}_options"):
                self.ask("POST", f"sm-{side}-options", self.text(file), name=side)

    def resolved(self, uris):
        return [self.merged if uri == "$merged" else uri for uri in uris]

    def collections(self, uri):
        found = self.client.get("/v1/documents", params={"uri": uri, "category": "collections"})
        return set(found.json()["collections"])

    def hits(self, uri, content=None, **parameters):
        return self.ask("POST", "sm-match", content, uri=uri, options="match", **parameters).json()["results"]

    def merged_by(self, call):
        uris = self.resolved(call["uris"])
        return as_document(
            self.ask("POST", "sm-merge", uri=uris, options="merge", preview=call.get("preview")).text
        )

    @property
    def probes(self):
        return list(self.spec["documents"]) if self.call["uris"] == "all" else self.call["uris"]

    @property
    def filter_query(self):
        excluded = self.call.get("exclude_uris")
        return excluded and {"notQuery": {"query": {"documentQuery": {"uris": excluded}}}}


def as_document(content):
    format_ = Format.XML if content.startswith("<") else Format.JSON
    [entity_id] = envelope_part(root(Document("", content, format_)), "headers").children("id")
    return Document(merged_uri(entity_id.text, format_), content, format_)


def merged_check(document, expected):
    """What the document has, in the shape of what is expected of it."""
    found = {
        "members": set(flattened(holders_at(document, "headers/merges/document-uri"))),
        "triple_count": len(embedded_triples(Documents.of([document]))),
    }
    wanted = {
        key: set(value) if key == "members" else value for key, value in expected.items() if key in found
    }
    for check in expected.get("values", []):
        holders = holders_at(document, check["path"])
        values, key = flattened(holders), json.dumps(check)
        if "count" in check:
            wanted[key] = check["count"], True
            found[key] = len(values), isinstance(holders[0], list) or not check.get("is_array")
        else:
            arranged = list if check["ordered"] else sorted
            wanted[key], found[key] = arranged(check["equals"]), arranged(values)
    return {key: found[key] for key in wanted}, wanted


def find(case):
    call, expect = case.call, case.expect
    results = case.hits(
        call["uri"], start=call.get("start"), pageLength=call.get("page_length"), includeMatchDetails=True
    )
    hits = {hit["uri"]: hit | {"matched_nodes": len(hit["matches"])} for hit in results["result"]}
    found = {
        "total": results["total"],
        "count": len(hits),
        "first_index": results["result"][0]["index"],
        "threshold_counts": Counter(hit["threshold"] for hit in hits.values()),
        "results": [{key: hits[hit["uri"]][key] for key in hit} for hit in expect.get("results", [])],
    }
    assert {key: found[key] for key in expect} == expect


def summary(case):
    posted = case.text(case.call["document"]) if "document" in case.call else None
    actions = {}
    for hit in case.hits(case.call["uri"], posted)["result"]:
        actions.setdefault((hit["action"], hit["threshold"]), {case.call["uri"]}).add(hit["uri"])
    for wanted in case.expect.get("actions", []):
        [(action, threshold)] = [key for key, uris in actions.items() if uris == set(wanted["uris"])]
        assert (action, threshold) == (wanted["action"], wanted.get("threshold", threshold))
    for wanted, count in case.expect.get("action_counts", {}).items():
        assert sum(action == wanted for action, _ in actions) == count


def pairs(case):
    hits = {uri: {hit["uri"] for hit in case.hits(uri, pageLength=100)["result"]} for uri in case.probes}
    assert sum(later in hits[uri] for uri, later in combinations(case.probes, 2)) == case.expect["pair_count"]


def merge(case):
    expected = case.expect["merged"]
    document = case.merged_by(case.call)
    found, wanted = merged_check(document, expected)
    assert found == wanted
    if case.call.get("preview"):
        assert case.merged_by(case.call | {"preview": False}) == document
    history = case.ask("GET", "sm-history-properties", uri=document.uri).json()
    for check in expected.get("lineage", []):
        [values] = (
            found for name, found in history.items() if check["path"].endswith(name.replace(".", "/"))
        )
        assert {each["sourceLocation"] for each in flattened([values[check["value"]]["details"]])} == {
            *check["uris"]
        }
    merger = merger_for(case.hub.workspace.project, case.hub.entity(document.uri).entity_type)
    for event, collections in case.expect.get("event_collections", {}).items():
        assert set(merger.collections_for(Event(kebab_case(event)))) == set(collections)
        assert event != "onMerge" or case.collections(document.uri) >= set(collections)


def master(case):
    body = json.dumps({"uris": case.probes, "filterQuery": case.filter_query})
    case.ask("POST", "sm-match-and-merge", body, options="merge", matchOptions="match")
    check_mastered(case)


def check_mastered(case):
    expect = case.expect
    ids = case.hub.sql("SELECT entity_id FROM semhub.crosswalk GROUP BY 1 HAVING count(*) > 1").rows()
    merges = [entity.golden for entity in case.hub.entities([id_ for (id_,) in ids]).values()]
    case.merged = merges[0].uri
    listed = case.ask("GET", "sm-notifications", pageLength=1000).json()["notifications"]
    notified = [{each["uri"] for each in notification["uris"]} for notification in listed]
    for name, count in (("merge_count", len(merges)), ("notification_count", len(notified))):
        assert expect.get(name, count) == count >= expect.get(f"min_{name}", 0)
    for check in expect.get("merges", []):
        assert any(found == wanted for found, wanted in (merged_check(each, check) for each in merges))
    for check in expect.get("notifications", []):
        assert (
            check["size"] in map(len, notified)
            if "size" in check
            else set(case.resolved(check["uris"])) in notified
        )
    counts = case.ask("GET", "mastering-stats").json()["collections"]
    assert expect.get("collection_counts", {}).items() <= counts.items()


def unmerge(case):
    call, expect = case.call, case.expect
    for uri in expect.get("unblocked_before", []):
        assert case.ask("GET", "sm-block-match", uri=uri).json() == []
    answer = case.ask(
        "DELETE",
        "sm-merge",
        mergedUri=case.resolved([call["uri"]]),
        removeURI=call.get("remove_uris"),
        retainAuditTrail=call["retain_audit_trail"],
        blockFutureMerges=call["block_future_merges"],
    ).json()
    assert len(answer["documentsRestored"]) == expect.get("restored_count", 2)
    for uri in expect.get("blocked", []):
        assert case.ask("GET", "sm-block-match", uri=uri).json()
    for uri, wanted in json.loads(
        json.dumps(expect.get("history", {})).replace("$merged", str(case.merged))
    ).items():
        activities = [
            {
                "type": activity["type"],
                "result": activity["resultUri"],
                "derived_from": activity["wasDerivedFromUris"],
                "derived_from_count": len(activity["wasDerivedFromUris"]),
            }
            for activity in case.ask("GET", "sm-history-document", uri=uri).json()["activities"]
        ]
        assert [{key: a[key] for key in w} for a, w in zip(activities, wanted, strict=True)] == wanted


OPERATIONS = {operation.__name__: operation for operation in (find, summary, pairs, merge, master, unmerge)}


@pytest.fixture
def case(shared, tmp_path, name):
    case = Case(shared / "cases/mastering" / name, tmp_path)
    with case.served():
        case.save_options()
        yield case


@pytest.mark.parametrize("name", CASES)
def test_through_the_resources(case):
    for call in case.call.get("before", []):
        case.merged = case.merged_by(call).uri
    OPERATIONS[case.call["op"]](case)
    assert case.hub.verify() == []


@pytest.mark.parametrize("name", [name for name in CASES if "-master-" in name])
def test_as_a_flow(case):
    steps = {}
    for number, (kind, side) in enumerate((("matching", "match"), ("merging", "merge")), 1):
        in_step = case.spec["dialect"] == "dh"
        step = json.loads(case.text(case.call[f"{side}_options"])) if in_step else {f"{side}Options": side}
        steps[number] = {"name": side, "stepDefinitionType": kind, **step}
    if case.spec["dialect"] == "sm":
        steps[1] |= {"sourceQuery": f"cts.documentQuery({case.probes})", "filterQuery": case.filter_query}
    write(case.project, "flows/master.flow.json", {"name": "master", "steps": steps})
    case.hub.run()
    check_mastered(case)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("sm-master-")])
def test_inside_a_step_only_the_score_of_identical_sounds_differs(case):
    read = read_match_options(case.text(case.call["match_options"]), case.hub.workspace.project.models, None)
    options = json.loads(write_match_options(read, "json"))["options"]
    for entry in options["scoring"].get("expand", []):
        entry["scoresIdentical"] = False
    selecting = {"sourceQuery": f"cts.documentQuery({case.probes})", "filterQuery": case.filter_query}
    steps = {
        1: {"name": "match", "stepDefinitionType": "matching", "matchOptions": options, **selecting},
        2: {"name": "merge", "stepDefinitionType": "merging", "mergeOptions": "merge"},
    }
    write(case.project, "flows/master.flow.json", {"name": "master", "steps": steps})
    case.hub.run()
    check_mastered(case)


def test_every_case_is_run(shared):
    assert {file.parent.name for file in shared.glob("cases/mastering/*/case.json")} == set(CASES)

"""Data Hub's own mapping tests, as data."""

import json
import re
import shutil
from collections import defaultdict

import pytest

from semhub.mapping.functions import Dictionaries, built_in_functions
from semhub.mapping.mapper import Mapper
from semhub.mapping.preview import preview
from semhub.model.documents import Document, Documents, Format
from semhub.paths.compiler import compile_path
from semhub.paths.envelopes import json_envelope
from semhub.paths.instances import instance_of
from semhub.paths.nodes import Node, tree
from semhub.paths.path import ExpressionError
from semhub.project.mappings import read_mapping
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources

CASES = """attach-source entire-record expression-errors functions-dates functions-lookups functions-operators
functions-order nested-arrays nested-empty-dropped nested-xml-namespaces parameters related-babyregistry-json
related-babyregistry-xml related-empty-uri related-json related-xml-to-json related-xml-to-xml validate-accept
validate-reject xml-attributes"""
ABSENT = object()


class Case:
    def __init__(self, folder):
        self.folder = folder
        self.case = json.loads((folder / "case.json").read_text())
        self.models = read_models(folder / name for name in self.case["entities"])
        self.options = json.loads((folder / self.case["mapping"]).read_text()) | self.case["options"]
        self.sources = self.stored("documents")
        self.lookups = {document.uri: document for document in self.stored("lookups")}
        self.resources = ProjectResources(folder)
        if self.case["parameters"]:
            (folder / "modules").mkdir()
            code = f"def get_parameter_values(batch):\n    return {self.case['parameters']!r}\n"
            (folder / "modules" / "parameters.py").write_text(code)
            self.options["mappingParametersModulePath"] = "/parameters.sjs"
        self.spec, self.mapper = self.compiled(self.options)
        self.mapped = self.mapper.map(Documents.of(self.sources), "2024-05-01T10:00:00Z", "ann")
        records = {name: iter(documents) for name, documents in self.mapped.records.items()}
        self.outputs = [
            (shown.entity_type, next(records[shown.entity_type]))
            for row, source in enumerate(self.sources)
            if row not in self.mapped.failures["row"]
            for shown in self.preview(source)
            for _ in range(shown.instances)
        ]
        assert len(self.outputs) == sum(map(len, self.mapped.records.values()))

    def stored(self, key):
        return [
            Document(
                uri,
                (self.folder / name).read_text(),
                Format(name.split(".")[-1]),
                self.case["sourceCollections"],
            )
            for uri, name in self.case[key].items()
        ]

    def compiled(self, options):
        spec = read_mapping(options, self.models, "mapping.json", self.folder)
        return spec, Mapper(spec, self.models, self.resources, self.lookups.get)

    def preview(self, source):
        return preview(self.spec, self.models, self.resources, self.lookups.get, source)

    def instances(self, name):
        return [instance_of(record, self.models[name]) for record in self.mapped.records[name]]

    def check_processed(self, count):
        assert len(self.sources) == count

    def check_failed(self, count):
        assert len(self.mapped.failures) == count, self.mapped.failures["reason"].to_list()

    def check_outputCount(self, count):
        assert len(self.outputs) == count

    def check_collections(self, expected):
        members = defaultdict(list)
        for _, record in self.outputs:
            for name in record.collections:
                members[name].append(record.uri)
        for name, uris in expected.items():
            assert (len(members[name]) if isinstance(uris, int) else sorted(members[name])) == uris

    def check_outputs(self, checks):
        for check in checks:
            name, record = self.outputs[check["index"]]
            content = record.content
            if record.format is Format.XML:
                content = json_envelope(self.models[name], instance_of(record, self.models[name]), {})
            envelope = json.loads(content)["envelope"]
            entity = envelope["instance"][check["entity"]]
            assert record.uri == check.get("uri", record.uri)
            assert re.search(check.get("uriPattern", ""), record.uri)
            assert_same(entity, check.get("exact", entity))
            for top, key in ((entity, "values"), (envelope, "envelope")):
                for path, value in check.get(key, {}).items():
                    assert_same(below(top, path), value)
            for path in check.get("absent", ()):
                assert below(entity, path) is ABSENT
            for path, length in check.get("lengths", {}).items():
                assert len(below(entity, path)) == length
            for role, capabilities in check.get("permissions", {}).items():
                granted = {
                    p["role-name"]: p["capabilities"] for p in json.loads(record.metadata)["permissions"]
                }
                assert sorted(granted[role]) == sorted(capabilities)

    def check_errors(self, errors):
        failures = {self.sources[row].uri: rest for row, *rest in self.mapped.failures.rows()}
        for error in errors:
            assert_error(*failures[error["source"]], error)

    def check_preview(self, expected):
        shown = self.preview(self.sources[0])[0].properties
        for path, values in expected.items():
            assert list(shown[path].values) == (values if isinstance(values, list) else [values])

    def check_join(self, join):
        (left, left_key), (right, right_key) = (name.split(".") for name in join["on"])
        rows = [
            [
                {left: one, right: other}[name].get(column)
                for name, column in (c.split(".") for c in join["columns"])
            ]
            for one in self.instances(left)
            for other in self.instances(right)
            if one[left_key] == other[right_key]
        ]
        assert sorted(rows) == join["rows"]

    def check_calls(self, calls):
        functions = built_in_functions(Dictionaries(self.lookups.get, self.resources))
        for call in calls:
            arguments = {f"a{index}": value for index, value in enumerate(call["args"])}
            text = f"{call['function']}({', '.join(f'${name}' for name in arguments)})"
            path = compile_path(text, {}, functions, arguments)
            if "error" in call:
                with pytest.raises(ExpressionError) as raised:
                    path.select(tree({}), arguments)
                assert_error(raised.value.kind, str(raised.value), call["error"])
                continue
            items = [
                item.value if isinstance(item, Node) else item for item in path.select(tree({}), arguments)
            ]
            if "resultPattern" in call:
                assert re.search(call["resultPattern"], items[0])
            else:
                assert_same(items, [] if call["result"] is None else [call["result"]])

    def check_expressions(self, entries):
        for entry in entries:
            properties = {entry["property"]: {"sourcedFrom": entry["sourcedFrom"]}}
            try:
                _, mapper = self.compiled(self.options | {"properties": properties})
            except ExpressionError as error:  # Refused before any record is touched.
                kind, reason = error.kind, str(error)
            else:
                [(_, kind, reason)] = mapper.map(Documents.of(self.sources), "", "").failures.rows()
            assert_error(kind, reason, entry["error"])


def below(value, path):
    for step in path.split("/"):
        try:
            value = value[int(step) if isinstance(value, list) else step]
        except LookupError:
            return ABSENT
    return value


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_same(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, str):
        assert found == expected.replace("{tz}", "")
    else:
        assert found == pytest.approx(expected, abs=1e-9)


def assert_error(kind, reason, expected):
    assert kind == expected["kind"], reason
    assert all(mention in reason for mention in expected["mentions"]), reason


def test_no_case_is_left_out(shared):
    assert sorted(file.parent.name for file in shared.glob("cases/mapping/*/case.json")) == CASES.split()


@pytest.mark.parametrize("name", CASES.split())
def test_case(shared, tmp_path, name):
    folder = shutil.copytree(
        shared / "cases" / "mapping" / name, tmp_path / name, copy_function=shutil.copyfile
    )
    folder.chmod(0o700)
    case = Case(folder)
    for key, expected in [*case.case["expect"].items(), *case.case["derived"].items()]:
        getattr(case, f"check_{key}")(expected)

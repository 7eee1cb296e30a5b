import pytest

from semhub.model.errors import ConfigError
from semhub.paths.instances import instance_of
from tests.support.mapping import MODELS, STAMP, batch, document, mapper


def outcome(expression, source=None, **options):
    """The values, or the kind and reason of the failure."""
    mapped = mapper({"tags": expression}, **options).map(batch(source or {}), STAMP, "ann")
    records = [instance_of(record, MODELS["Reader"]).get("tags", []) for record in mapped.records["Reader"]]
    return records[0] if records else "{1}: {2}".format(*mapped.failures.row(0))


def write(folder, path, text):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(text)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("parseDate('3/7/2019', 'DD/MM/YYYY')", ["2019-07-03"]),
        ("parseDate('2021-06-07', 'YYYY-MM-DD')", ["2021-06-07"]),
        ("parseDate(20210607, 'YYYYMMDD')", ["2021-06-07"]),
        ("parseDate('MAR 3,2020', 'Mon DD, YYYY')", ["2020-03-03"]),
        ("parseDate('3 September 67', 'd MMMM yy')", ["1967-09-03"]),
        ("parseDate('20210607T101112', 'YYYYMMDDThhmmss')", ["2021-06-07"]),
        ("parseDate('2021-06-07 10:11', 'YYYY-MM-DD')", ["2021-06-07"]),
        ("parseDate(absent, 'YYYYMMDD')", []),
        ("parseDate('soon', 'DD-Mon-YYYY')", []),
        ("parseDateTime('2021/06/07 23:05:09', 'YYYY/MM/DD hh:mm:ss')", ["2021-06-07T23:05:09"]),
        ("parseDateTime('6/7/2021 12:05 AM', 'M/d/yyyy h:mm a')", ["2021-06-07T00:05:00"]),
        (
            "parseDateTime('2021-06-07T01:02:03.25+0130', 'yyyy-MM-ddTHH:mm:ss.SSZ')",
            ["2021-06-07T01:02:03.25+01:30"],
        ),
        ("""memoryLookup('F', '{"f": "female"}')""", ["female"]),
        ("""memoryLookup(1, '{"1": {"a": false}}')/a""", ["false"]),
        ("""memoryLookup(absent, '{"": "blank"}')""", []),
    ],
)
def test_built_in_functions(call, expected):
    assert outcome(call) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("parseDate('31/02/2020', 'DD/MM/YYYY')", "bad-pattern: Reader.tags: '31/02/2020' is no date"),
        ("parseDate('2021111', 'YYYYMMDD')", "bad-pattern"),
        ("parseDate('2021', 'QQ')", "bad-pattern"),
        ("memoryLookup('a', '[1]')", "dictionary-not-object"),
        ("memoryLookup(('a', 'b'), '{}')", "bad-argument"),
        ("documentLookup('a', '/none.json')", "dictionary-missing"),
        ("hubURI(' ')", "blank-entity-name"),
    ],
)
def test_built_in_functions_fail_the_record(call, expected):
    assert outcome(call).startswith(expected)


def test_a_dictionary_is_a_stored_document_or_a_reference_file(tmp_path):
    write(tmp_path, "project/src/main/ml-data/codes.json", '{"A": "from the file"}')
    write(tmp_path, "project/src/main/outside.json", '{"A": "outside"}')
    folder, stored = tmp_path / "project", {"/codes.json": document({"a": "stored"})}
    assert outcome("documentLookup('a', '/codes.json')", folder=folder) == ["from the file"]
    assert outcome("documentLookup('a', '/codes.json')", folder=folder, lookup=stored.get) == ["stored"]
    assert outcome("documentLookup('a', '../outside.json')", folder=folder).startswith("dictionary-missing")


def test_custom_functions_take_and_give_plain_values(tmp_path):
    code = """
def clean_prefix(text): return text.replace(".", "")
def kinds(*values): return [type(value).__name__ for value in values]
def explode(text): raise KeyError(text)
"""
    write(tmp_path, "modules/custom-modules/mapping-functions/mine.py", code)
    source = {"a": "Dr.", "n": [1, 2], "o": {"x": 1}}
    assert outcome("(cleanPrefix(a), clean-prefix(a))", source, folder=tmp_path) == ["Dr", "Dr"]
    assert outcome("kinds(absent, n, n[1], o)", source, folder=tmp_path) == [
        "NoneType",
        "list",
        "int",
        "dict",
    ]
    assert outcome("kinds(r/a, r)", "<r><a>1</a></r>", folder=tmp_path) == ["str", "_Element"]
    for expression in ("explode(a)", "for $a in a return explode($a)"):
        assert "mine.py, at line 4: the hook explode raised KeyError" in outcome(
            expression, source, folder=tmp_path
        )


def test_a_missing_custom_function_says_where_to_write_it():
    with pytest.raises(ConfigError, match=r"def remove_hyphens.*modules/custom-modules/mapping-functions/"):
        mapper({"name": "remove-hyphens(a)"})


PARAMETERS = """
calls = []
def get_parameter_definitions(step): return [{"name": "CODES"}, {"name": step["name"]}]
def get_parameter_values(batch):
    calls.append(1)
    return {"CODES": {"a": f"{len(calls)} call, {len(batch)} documents, last {batch[-1]['value']['k']}"}}
"""


def test_parameters_are_computed_once_for_a_batch(tmp_path):
    write(tmp_path, "modules/codes.py", PARAMETERS)
    options = {"folder": tmp_path, "mappingParametersModulePath": "/codes.sjs"}
    mapping = mapper({"name": "lookup(k, $CODES)"}, **options)
    records = mapping.map(batch({"k": "a"}, {"k": "A"}), STAMP, "ann").records["Reader"]
    assert [instance_of(each, MODELS["Reader"]) for each in records] == [
        {"name": "1 call, 2 documents, last A"},
        {},
    ]
    assert mapping.map(batch({}, {}), STAMP, "ann").failures["kind"].to_list() == ["parameters"] * 2
    with pytest.raises(ConfigError, match="Did you mean CODES"):
        mapper({"name": "$CODE"}, **options)

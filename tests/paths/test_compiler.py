import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.model.errors import LimitError
from semhub.paths import dialect, patterns
from semhub.paths.compiler import compile_path
from semhub.paths.nodes import Iri, root, text_of
from semhub.paths.path import ExpressionError
from tests.support.mapping import document

JSON = """{"name": "Ann  Lee", "price": 1.50, "zip": 12345, "paid": false, "none": null, "unit cost": "3",
 "due": "2020-03-04",
 "doc": "d", "id": {"$oid": "9"}, "grid": [[1, 2], [3]], "line": [{"n": 1, "sku": "a"}, {"n": "2", "sku": "b"}]}"""
XML = """<order xmlns:p="urn:p" id="7"><name>Ann <!--x-->Lee</name><p:line n="1"><sku>a</sku></p:line>
<p:line n="2"><sku>b</sku></p:line></order>"""


def pair(value):
    return {"twice": [value, value]}


def texts(expression, content=JSON, **variables):
    path = compile_path(expression, {"q.r": "urn:p"}, {"pair": pair}, variables)
    return [text_of(item) for item in path.select(root(document(content)), variables)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("price", ["1.50"]),
        ("/line/sku", ["a", "b"]),
        ("grid", ["1", "2", "3"]),
        ("none", []),
        ("'a &amp; b'", ["a & b"]),
        ("node('unit cost')", ["3"]),
        ("array-node('line')/node()/sku", ["a", "b"]),
        ("array-node('line')/object-node()/sku", ["a", "b"]),
        ("sem:coalesce(absent, line[2]/sku, 'z')", ["b"]),
        ("xdmp:md5(line[1]/sku)", ["0cc175b9c0f1b6a831c399e269772661"]),
        ("id/node()[local-name(.) = '$oid']", ["9"]),
        ("boolean-node()", ["false"]),
        ("line[n = 2]/sku", ["b"]),
        ("line[last()]/../zip", ["12345"]),
        ("//sku/ancestor::line/n", ["1", "2"]),
        ("price * 3", ["4.5"]),
        ("sum(line/n) div 2", ["1.5"]),
        ("substring(zip, 1, 2)", ["12"]),
        ("replace(zip, '(1)', '$1-')", ["1-2345"]),
        (r"replace(zip, '(1)(2)', '$2$10\$$3')", ["210$345"]),
        ("replace('a.b', '.', '$', 'q')", ["a$b"]),
        ("zip => replace('[1-3]', '') => fn:matches('^4')", ["true"]),
        ("tokenize('aXbxxc', '(x)+', 'i')", ["a", "b", "c"]),
        ("analyze-string('a<1-2 b', '((.)-)?([0-9])')/*", ["a<", "1-2", " b"]),
        (
            "analyze-string('a1-2 3', '((.)-)?([0-9])')//fn:group ! (@nr || ':' || .)",
            ["1:1-", "2:1", "3:2", "3:3"],
        ),
        ("analyze-string(zip, '2(.)')/fn:match/*:group[@nr = 1]", ["3"]),
        ("tokenize(' a  b ')", ["a", "b"]),
        ("if (paid) then 'yes' else 'no'", ["no"]),
        ("for $p in paid return not($p)", ["true"]),
        ("(head(doc), zip) ! xs:token(.)", ["d", "12345"]),
        ("ceiling(node('unit cost')) || format-integer(node('unit cost'), '000')", ["3003"]),
        ("format-date(due, '[D] [MNn] [Y]') || year-from-date(string(due))", ["4 March 20202020"]),
        ("concat(doc, '!')", ["d!"]),
        ("pair(zip)/twice", ["12345", "12345"]),
        ("(doc => pair())/twice[1]", ["d"]),
        ("line ! (sku || n)", ["a1", "b2"]),
        ("format-number(price * 1000, '#,##0.00')", ["1,500.00"]),
        ("xs:date('2024-02-28') + xs:dayTimeDuration('P1D')", ["2024-02-29"]),
        ("[1, map{'a': 2}?a]", ["1", "2"]),
        ("fn:base-uri(.) || xdmp:node-uri(zip)", ["/a.json/a.json"]),
    ],
)
def test_json_is_read_as_a_tree(expression, expected):
    assert texts(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("order/@id", ["7"]),
        ("order/name", ["Ann Lee"]),
        ("order/line", []),
        ("order/q.r:line/@n", ["1", "2"]),
        ("/node()/*:line[@n > 1]/sku/text()", ["b"]),
        ("(//sku)[2]/ancestor::order/@id", ["7"]),
        ("pair(order/@id)/twice[2]", ["7"]),
    ],
)
def test_xml_is_read_with_its_namespaces(expression, expected):
    assert texts(expression, XML) == expected


@pytest.mark.parametrize(
    "expression", ["/envelope/headers/id", "/es:envelope/es:headers/id", "(/es:envelope|x)/headers/id"]
)
@pytest.mark.parametrize(
    "content",
    [
        {"envelope": {"headers": {"id": 1}}},
        '<envelope xmlns="http://marklogic.com/entity-services"><headers><id xmlns="">1</id></headers></envelope>',
    ],
)
def test_either_spelling_reads_an_envelope_in_either_format(expression, content):
    assert texts(expression, content) == ["1"]


def test_variables_hold_values_or_nodes():
    lines = compile_path("line").select(root(document(JSON)))
    assert (
        texts("$lines[2]/sku || $n", lines=lines, n=5)
        == texts("(($lines/sku)[2] | ())|| $n", lines=lines, n=5)
        == ["b5"]
    )


def test_an_iri_stays_one_through_any_expression():
    for expression in ("sem:iri('urn:' || zip)", "for $z in zip return sem:iri('urn:' || $z)"):
        [item] = compile_path(expression).select(root(document(JSON)))
        assert (item, type(item)) == ("urn:12345", Iri)


@pytest.mark.parametrize("expression", ["line ! sem:uuid-string()", "for $l in line return generate-id($l)"])
def test_generated_ids_differ_by_place_but_not_by_run(expression):
    assert len(set(texts(expression))) == 2
    assert texts(expression) == texts(expression)


def test_a_path_can_be_sent_to_another_process():
    path = pickle.loads(pickle.dumps(compile_path("pair(doc)/twice", functions={"pair": pair})))
    assert len(path.select(root(document(JSON)))) == 2


@pytest.mark.parametrize(
    ("expression", "kind", "mention"),
    [
        ("concat(a", "syntax", "concat(a"),
        ("", "syntax", "empty"),
        ("p:a", "syntax", "prefix 'p'"),
        ("$nope", "syntax", "$nope"),
        ("uper-case(a)", "unknown-function", "Did you mean upper-case"),
        ("pair()", "unknown-function", "pair() takes 0"),
        ("concat(a)", "argument-count", "at least 2"),
        ("upper-case(line/sku)", "bad-argument", "upper-case"),
        ("xs:integer(name)", "type-mismatch", "Ann"),
        ("1 div 0", "cannot-compute", "zero"),
        ("(" * 4000 + "1" + ")" * 4000, "limit", "nests"),
        ("a" * 10_001, "limit", "10,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_has_a_kind_and_a_cause(expression, kind, mention):
    with pytest.raises(ExpressionError) as raised:
        texts(expression)
    assert raised.value.kind == kind
    assert mention in str(raised.value)


@pytest.mark.parametrize(
    "expression",
    [
        "unparsed-text('FILE')",
        "fn:doc('FILE')",
        "json-doc('FILE')",
        "'FILE' => unparsed-text()",
        "unparsed-text#1('FILE')",
        "for-each('FILE', unparsed-text-lines#1)",
        "Q{http://www.w3.org/2005/xpath-functions}unparsed-text('FILE')",
        "function-lookup(xs:QName('fn:unparsed-text'), 1)('FILE')",
        "parse-xml('<a/>')",
        "environment-variable('HIDDEN')",
    ],
)
def test_nothing_outside_the_document_can_be_read(tmp_path, monkeypatch, expression):
    (file := tmp_path / "secret.json").write_text('"hidden"')
    monkeypatch.setenv("HIDDEN", "hidden")
    with pytest.raises(ExpressionError):
        texts(expression.replace("FILE", file.as_uri()))


@pytest.mark.parametrize(
    "expression",
    [
        "1 to 10000000000",
        "xs:string(count(1 to 10000000000))",
        "count(for $a in 1 to 999, $b in 1 to 999, $c in 1 to 999 return 1)",
        "(1 to 900) = (1001 to 1900)",
        "fold-left(1 to 99, 'x', function($a, $b) { $a || $a })",
        "fold-left(1 to 99, 9, function($a, $b) { $a * $a })",
        "fold-left(1 to 99, [1], function($a, $b) { [$a, $a] })",
        "fold-left(1 to 9, 'xxxxxxxx', function($a, $b) { replace($a, 'x', $a) })",
        "let $f := function($f) { $f($f) } return $f($f)",
        "math:pow(9, 999999999)",
        "//*[//*[//*[//*[//*[//*[//*[//*]]]]]]]",
    ],
)
def test_a_runaway_is_refused(monkeypatch, expression):
    monkeypatch.setattr(dialect, "MAX_STEPS", 20_000)
    with pytest.raises(ExpressionError) as raised:
        texts(expression)
    assert raised.value.kind == "limit"


@pytest.mark.parametrize("call", ["matches({})", "replace({}, '')", "tokenize({})", "analyze-string({})"])
def test_a_regular_expression_that_never_ends_is_stopped(monkeypatch, call):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.02)
    with pytest.raises(LimitError, match="takes more than"):
        texts(call.format(f"'{'a' * 99}!', '^(a|aa)+$'"))


def test_the_budget_grows_with_the_document(monkeypatch):
    monkeypatch.setattr(dialect, "MAX_STEPS", 100)
    assert texts("avg(//n)", {"line": [{"n": 2}] * 500}) == ["2"]


LEAVES = "a;b;/r/b;c/a;c[1]/b;c[a = 'x']/b;c[b > 1]/a;//a;*;c/a/..;a/text();none;'';'x';' ';1;2;2.5;()"
FORMS = """concat(?,?); (? || ?); upper-case(?); normalize-space(?); string(?); string-length(?); count(?)
sum(?); max(?); number(?); head(?); not(?); boolean(?); xs:boolean(?); ceiling(?)
format-integer(?,'00'); exists(?); contains(?,?); ends-with(?,?); substring(?,2); substring(?,?,?)
substring-before(?,?); substring-after(?,?); translate(?,'x2',?); string-join(?,?)
replace(?,'[x ]',?); matches(?,'^x'); tokenize(?,' '); (?,?); (?=?); (?!=?); (? eq ?); (? < 2)
(? + ?); (? * ?); (? and ?); (? or ?); (?)[1]; (?)[last()]; (if (?) then ? else ?); xs:string(?)
local-name(?); ((?) ! a); (? div ?); (? mod ?); (-?); (? > ?); (? le ?); (? castable as xs:integer)
xs:decimal(?); round(? div 2); avg(?); distinct-values(?); encode-for-uri(?); (? | ?)
format-number(?,'0.0'); replace(?,'(x)','$1$1'); tokenize(?); compare(?,?); fn:abs(?)"""


def filled(parts):
    form, *operands = parts
    return form.strip().replace("?", "{}").format(*operands)


EXPRESSIONS = st.recursive(
    st.sampled_from(LEAVES.split(";")),
    lambda inner: st.tuples(st.sampled_from(FORMS.replace("\n", ";").split(";")), inner, inner, inner).map(
        filled
    ),
    max_leaves=9,
)
SOURCES = [
    root(document(content)).child("r")
    for content in (
        {"r": {"a": " x  y", "b": 2, "c": [{"a": "x", "b": "1.5"}, {"a": "z", "b": 3}]}},
        {"r": {"a": "", "b": False, "c": {"a": "x", "b": 2.25}}},
        "<r><a>x y</a><b>2</b><c><a>x</a><b>1.5</b></c><c><a/><b>3</b></c></r>",
    )
]


@settings(max_examples=400)
@given(EXPRESSIONS)
def test_direct_evaluation_agrees_with_elementpath(expression):
    path = compile_path(f"({expression})")
    for source in SOURCES:
        try:
            expected = [text_of(item) for item in path.select_in_full(source)]
        except ExpressionError:
            continue
        assert [text_of(item) for item in path.select(source)] == expected

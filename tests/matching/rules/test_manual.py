import pickle

from semhub.matching.rules.review import review_rules
from tests.support.docs import examples
from tests.support.rules import matcher_of, read, rule, ruleset, score, step, write

PAGE = "docs/matching.md"


def test_the_step(tmp_path):
    [options] = examples(PAGE, "json")
    matcher = pickle.loads(pickle.dumps(matcher_of(options, tmp_path)))  # As it travels to a worker.
    alder = {"name": "Alder Timber Ltd", "zip": "02134", "phone": "(202) 555-0143", "tax": "000"}
    assert score(matcher, alder, alder | {"name": "ALDER TIMBR", "phone": "+1 202 555 0143"}) == 60
    assert score(matcher, alder, alder | {"phone": "202 555 0199"}) == 20
    assert review_rules(read(options)).lines()[0].endswith("tax; phone + name and area")


def test_the_xml(tmp_path):
    [options] = examples(PAGE, "xml")
    matcher = matcher_of(options, tmp_path)
    assert score(matcher, {"name": "Smith", "zip": "1"}, {"name": "Smyth", "zip": "1"}) == 12
    assert score(matcher, {"name": "Smith", "zip": "1"}, {"name": "Smith", "zip": "2"}) == 8


def test_the_hook(tmp_path):
    write(tmp_path, {"modules/names.py": examples(PAGE, "python")[0]})
    hook = {"algorithmModulePath": "/names.sjs", "algorithmFunction": "eitherOrder"}
    matcher = matcher_of(step(ruleset(3, rule("name", "custom") | hook)), tmp_path)
    assert score(matcher, {"name": "Ada Quill"}, {"name": "Quill, Ada"}) == 3

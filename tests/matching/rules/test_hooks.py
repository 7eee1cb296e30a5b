import pytest

from semhub.matching.compile import hook_failures
from semhub.model.errors import ConfigError, HookError
from tests.support.rules import matcher_of, proposed, records, rule, ruleset, score, step, write

HOOKS = """
def reversed_values(values, rule, options):
    assert options["thresholds"] and rule["options"]["suffix"] == rule["suffix"]
    return [value[::-1] + rule["suffix"] for value in values]

def same_length(values, rule, options):
    return lambda candidate: len(candidate["envelope"]["instance"]["Party"]["name"]) == len(values[0])

def undecided(score, left, right, rulesets):
    raise ValueError("no")

def fussy(values, rule, options):
    if values == ["raises"]:
        raise ValueError("no")
    return {"a": "query"} if values == ["misshapen"] else values

def broken_predicate(values, rule, options):
    return lambda candidate: 1 / 0

def doubled(score, left, right, rulesets):
    assert left["envelope"] and right["envelope"]
    return score + sum(ruleset["weight"] for ruleset in rulesets)
"""


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"modules/mine.py": HOOKS})
    return tmp_path


def custom(function, **settings):
    hook = {"algorithmModulePath": "/mine.sjs", "algorithmFunction": function}
    return step(ruleset(5, rule("name", "custom", **settings) | hook))


def test_a_hook_gives_the_values_to_seek(folder):
    matcher = matcher_of(custom("reversedValues", suffix="x"), folder)
    assert score(matcher, {"name": "Ash"}, {"name": "hsax"}) == 5
    assert score(matcher, {"name": "Ash"}, {"name": "Ash"}) == 0


def test_the_older_spelling_passes_the_children_of_expand(folder):
    options = b"""<options xmlns="http://marklogic.com/smart-mastering/matcher">
      <property-defs><property name="n" localname="name"/></property-defs>
      <algorithms><algorithm name="mine" function="reversed-values" at="/mine.xqy"/></algorithms>
      <scoring><expand property-name="n" algorithm-ref="mine" weight="3"><suffix>y</suffix></expand></scoring>
      <thresholds><threshold above="3" label="same" action="merge"/></thresholds>
    </options>"""
    assert score(matcher_of(options, folder), {"name": "Ash"}, {"name": "hsay"}) == 3


def test_a_hook_may_give_a_predicate(folder):
    matcher = matcher_of(custom("sameLength"), folder)
    assert score(matcher, {"name": "Ash"}, {"name": "Elm"}) == 5
    assert score(matcher, {"name": "Ash"}, {"name": "Alder"}) == 0
    assert proposed(matcher, matcher.features(records({"name": "Ash"}, {}, {"name": "Elm"}))) == {(0, 2)}


def test_a_failing_hook_is_named_for_the_records_concerned(folder):
    matcher = matcher_of(custom("fussy"), folder)
    batch = records(*({"name": name} for name in ("Ash", "raises", "ash", "misshapen")))
    failures = dict(hook_failures(matcher, batch).iter_rows())
    assert failures.keys() == {1, 3}
    assert all("fussy" in reason and "modules/mine.py" in reason for reason in failures.values())
    assert proposed(matcher, matcher.features(batch)) == {(0, 2)}


def test_a_failing_predicate_fails_its_record(folder):
    matcher = matcher_of(custom("brokenPredicate"), folder)
    [(row, reason)] = hook_failures(matcher, records({}, {"name": "Ash"})).iter_rows()
    assert row == 1
    assert "broken_predicate in modules/mine.py" in reason


def test_a_missing_hook_gives_its_signature(folder):
    with pytest.raises(ConfigError, match=r"def absent\(values, rule, options\)"):
        matcher_of(custom("absent"), folder)


def test_a_score_hook_has_the_last_word(folder):
    def matcher(function):
        hooks = [{"path": "/mine.sjs", "function": function}]
        return matcher_of(step(ruleset(4, "name"), scoreDocumentInterceptors=hooks), folder)

    assert score(matcher("doubled"), {"name": "Ash"}, {"name": "Ash"}) == 8
    assert hook_failures(matcher("doubled"), records({"name": "Ash"})).is_empty()
    assert hook_failures(matcher("undecided"), records({"name": "Ash"}))["row"].to_list() == [0]
    with pytest.raises(HookError, match="undecided"):
        score(matcher("undecided"), {"name": "Ash"}, {"name": "Ash"})

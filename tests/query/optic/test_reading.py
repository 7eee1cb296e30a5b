import json

import pytest

from semhub.model.errors import LimitError, QueryError, SemhubError
from semhub.query.optic import op, read_plan
from tests.support.docs import examples

BOOKS = op.from_view("library", "book")
CHEAP = BOOKS.where(op.lt(op.col("price"), 10)).order_by(op.desc("id")).select(["title"])


@pytest.mark.parametrize(
    "spelling",
    [
        op.fromView(schema="library", view="book")
        .where(op.lt(op.col("price"), 10))
        .orderBy([op.desc("id")])
        .select("title", None),
        CHEAP.export(),
        json.dumps(CHEAP.export()),
        "op.fromView('library', 'book').where(op.lt(op.col('price'), 10)).orderBy(op.desc('id')).select('title');",
        """'use strict';
        const optic = require('/MarkLogic/optic');  // As a query console has it.
        const books = optic.fromView({schema: "library", view: `bo` + '\\u006fk'}),
          cheap = optic.lt(op.col('price'), 1_0);
        let plan = books.where(/* only */ cheap)
          .orderBy(optic.desc('id')).select(['title',])
        plan.result().toArray();""",
    ],
    ids=["camel case", "exported", "JSON text", "one chain", "a script"],
)
def test_every_spelling_gives_one_plan(spelling):
    assert read_plan(spelling) == read_plan(CHEAP)


def test_a_bare_source_is_a_right_side_but_a_bare_step_has_lost_its_input():
    exported = BOOKS.exists_join(BOOKS.limit(1)).export()
    join = exported["$optic"]["args"][1]
    source, step = join["args"][0]["args"]
    join["args"] = [source]
    assert read_plan(exported) == read_plan(BOOKS.exists_join(BOOKS))
    join["args"] = [step]
    with pytest.raises(QueryError, match="starts with limit, which has no input"):
        read_plan(exported)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("op.fromView('a', 'b'", "line 1.*syntax error"),
        ("op.fromView('a', 'b')\n  .joinIner(x)", "line 2, column 13: x is not defined"),
        ("op.fromView('a', 'b')\n  .wher(true)", "line 2, column 4: .*Did you mean where"),
        ("op.fromView('a', 'b').where(() => true)", "not allowed in a script"),
        ("while (true) {}", "not allowed in a script"),
        ("require('fs')", "not allowed in a script"),
        ("op.fromSQL(`${op}`)", "not allowed in a script"),
        ("op.fromView('a', 'b').steps", "steps cannot be used here"),
        ("op.__class__()", "nothing named"),
        ("op.fromLexicons({})", "fromLexicons is not supported"),
        ("op.col('a')", "does not end with a plan"),
        ("", "does not end with a plan"),
        ('{"$optic": {"ns": "op"}}', "expected a plan"),
    ],
)
def test_what_is_not_a_plan_is_refused_with_its_place(script, message):
    with pytest.raises(QueryError, match=message):
        read_plan(script)


def _nested(depth):
    condition = True
    for _ in range(depth):
        condition = op.not_(condition)
    return BOOKS.where(condition)


def _doubling(first, doubled, last):
    lines = [f"const v{n + 1} = {doubled.replace('V', f'v{n}')};" for n in range(40)]
    return f"const v0 = {first}; {' '.join(lines)} {last.replace('V', 'v40')}"


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (_nested(5000), "levels of nesting"),
        ("op.fromView('a', 'b').where(" + "op.not(" * 5000 + "true" + ")" * 5001, "levels of nesting"),
        ("op.fromView('a', 'b')" + ".limit(1)" * 5000, "steps"),
        (_doubling("op.fromView('a', 'b')", "V.union(V)", "V"), "steps"),
        (_doubling("'ab'", "V + V", "op.fromSQL(V)"), "characters"),
        (_doubling("1", "[V, V]", "op.fromLiterals(V)"), "values"),
        (BOOKS.group_by_union(op.cube(list("abcdefghijklmnopqrstuvwxyz"))), "groups"),
        ("op.fromLiterals({a: 1}).where(" + "fn.substring('a', " * 12 + "1" + ")" * 13, "terms"),
        (op.from_literals([{f"c{n}": n} for n in range(3000)]), "columns"),
    ],
    ids=[
        "deep builder",
        "deep script",
        "long chain",
        "doubled plans",
        "doubled text",
        "doubled lists",
        "cube",
        "terms",
        "wide",
    ],
)
def test_a_plan_past_a_limit_is_refused(rows, plan, message):
    with pytest.raises(LimitError, match=message):
        rows(plan)


def test_deep_json_is_refused(rows):
    with pytest.raises(SemhubError, match="levels deep"):
        rows('{"$optic":' + "[" * 5000 + "]" * 5000 + "}")


def test_plans_within_the_limits_run(rows):
    assert len(rows(_nested(60))) == 3
    assert len(rows(BOOKS.where(op.or_(*(op.eq(op.col("id"), n) for n in range(2, 400)))))) == 2
    long = BOOKS
    for _ in range(150):
        long = long.where(True)
    assert len(rows(long)) == 3


def test_the_manuals_spellings_are_one_plan_that_runs(rows):
    names = {}
    exec(examples("docs/optic.md", "python")[0], names)
    script, exported = examples("docs/optic.md", "javascript")[0], examples("docs/optic.md", "json")[0]
    assert read_plan(names["plan"]) == read_plan(script)
    assert rows(script) == [
        {"library.book.title": "Salt Roads", "loans": 2},
        {"library.book.title": "Night Trains", "loans": 1},
    ]
    assert rows(exported, most=10) == [{"title": "Night Trains"}]

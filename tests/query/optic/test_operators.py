import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.model.errors import QueryError
from semhub.query.optic import op

BOOKS = op.from_view("library", "book")
LOANS = op.from_view("library", "loan")
LENT = op.on(BOOKS.col("id"), LOANS.col("bookId"))
PERSON = op.prefixer("http://example.org/people#")
LETTERS = op.from_literals([{"k": "b", "n": 3}, {"k": "a", "n": 1}, {"k": "b", "n": 2}, {"k": "a"}])
ONE_TWO = op.from_literals([{"n": 1, "l": "x"}, {"n": 2, "l": "y"}])
TWO_THREE = op.from_literals([{"n": 2, "r": "z"}, {"n": 3, "r": "w"}])
TITLED = op.from_view("library", "book", "", op.fragment_id_col("doc")).order_by("id")


def titles(plan):
    return plan.select("title").order_by("title")


def case(name, plan, *expected):
    return pytest.param(plan, list(expected), id=name)


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        case("literals keep their order", LETTERS.select("n"), (3,), (1,), (2,), (None,)),
        case("steps apply in order", LETTERS.limit(2).where(op.eq(op.col("k"), "b")), ("b", 3)),
        case("nulls sort last", LETTERS.order_by(op.desc("n")).select("k").offset(2), ("a",), ("a",)),
        case("ties keep their order", LETTERS.order_by("k").select("n"), (1,), (None,), (3,), (2,)),
        case("sort by an expression", ONE_TWO.order_by(op.multiply(op.col("n"), -1)).select("n"), (2,), (1,)),
        case("distinct keeps first places", LETTERS.select("k").where_distinct(), ("b",), ("a",)),
        case("an empty page", LETTERS.offset_limit(1, 0)),
        case(
            "as reads the input first, then an earlier as",
            ONE_TWO.limit(1).select(
                [
                    op.as_("n", op.col("l")),
                    op.as_("l", op.col("n")),
                    op.as_("m", 5),
                    op.as_("o", op.add(op.col("m"), op.col("n"))),
                ]
            ),
            ("x", 1, 5, 6),
        ),
        case("bind replaces", ONE_TWO.bind_as("n", op.add(op.col("n"), 1)), (2, "x"), (3, "y")),
        case("a SQL condition", titles(BOOKS.where(op.sql_condition("book.PRICE < 10"))), ("Night Trains",)),
        case("equal names join", ONE_TWO.join_inner(TWO_THREE), (2, "y", "z")),
        case("left join", ONE_TWO.join_left_outer(TWO_THREE), (1, "x", None), (2, "y", "z")),
        case("full join", ONE_TWO.join_full_outer(TWO_THREE), (1, "x", None), (2, "y", "z"), (3, None, "w")),
        case(
            "product",
            ONE_TWO.select("l").join_cross_product(TWO_THREE.select("r")).limit(2),
            ("x", "z"),
            ("x", "w"),
        ),
        case(
            "order survives a join",
            LOANS.order_by("due").join_inner(BOOKS, LENT).select(["reader", "title"]),
            ("Bo", "Salt Roads"),
            ("Ada", "Salt Roads"),
            ("Ada", "Night Trains"),
        ),
        case(
            "exists", titles(BOOKS.exists_join(LOANS, LENT, op.eq(op.col("reader"), "Bo"))), ("Salt Roads",)
        ),
        case("not exists", titles(BOOKS.not_exists_join(LOANS, LENT)), ("Small Engines",)),
        case(
            "union lines up by name",
            ONE_TWO.order_by(op.desc("n")).union(op.from_literals([{"r": "z", "n": 2.5}])),
            (2, "y", None),
            (1, "x", None),
            (2.5, None, "z"),
        ),
        case("intersect", LETTERS.intersect(op.from_literals([{"k": "a", "n": None}])), ("a", None)),
        case("except", LETTERS.except_(LETTERS.offset(1)), ("b", 3)),
        case(
            "aggregates",
            LETTERS.group_by(
                "k",
                [
                    op.count("rows"),
                    op.count("c", "n"),
                    op.sum("s", "n"),
                    op.avg("a", "n"),
                    op.array_aggregate("all", "n"),
                    op.group_concat("text", "n"),
                ],
            ).order_by("k"),
            ("a", 2, 1, 1, 1, [1], "1"),
            ("b", 2, 2, 5, 2.5, [3, 2], "3 2"),
        ),
        case(
            "distinct values stay in order",
            LETTERS.group_by(None, op.group_concat("t", "k", {"values": "distinct", "separator": "'"})),
            ("b'a",),
        ),
        case(
            "a computed key",
            LOANS.group_by(
                op.as_("early", op.lt(op.col("due"), "2031-03-15")), op.max("last", "due")
            ).order_by("early"),
            (False, date(2031, 4, 1)),
            (True, date(2031, 3, 1)),
        ),
        case(
            "rollup",
            LETTERS.group_by_union(
                op.rollup("k"), [op.has_group_key("total", "k"), op.sum("s", "n")]
            ).order_by("k"),
            ("a", 0, 1),
            ("b", 0, 5),
            (None, 1, 6),
        ),
        case("facets", LETTERS.facet_by("k"), ([{"k": "a", "count": 2}, {"k": "b", "count": 2}],)),
        case(
            "buckets",
            ONE_TWO.group_to_arrays(op.bucket_group("size", "n", [2]), op.count("c")),
            ([{"n_bucket": 0, "c": 1}, {"n_bucket": 1, "c": 1}],),
        ),
        case(
            "unnest",
            op.from_literals([{"a": ["x", "y"]}, {"a": []}])
            .unnest_left_outer("a", "v", "i")
            .select(["v", "i"]),
            ("x", 1),
            ("y", 2),
            (None, None),
        ),
        case(
            "unnest drops empties",
            op.from_literals([{"a": [1]}, {}]).unnest_inner("a", "v").select("v"),
            (1,),
        ),
        case(
            "SQL keeps its order and joins a view",
            op.from_sql("SELECT bookId FROM loan ORDER BY due DESC")
            .join_inner(BOOKS, LENT)
            .select("title")
            .limit(1),
            ("Night Trains",),
        ),
        case(
            "triples join a view",
            BOOKS.bind_as("book", op.sem.iri(op.fn.concat("/books/", op.col("id"))))
            .join_inner(
                op.from_triples(
                    [
                        op.pattern(op.col("book"), op.sem.iri("/wrote"), op.col("who")),
                        op.pattern(op.col("who"), PERSON("name"), op.col("name")),
                    ]
                )
            )
            .where(op.lt(op.col("id"), 3))
            .order_by("id")
            .select(["who", "name"]),
            ("/people/ines", "Ines"),
            ("/people/omar", "Omar"),
        ),
        case(
            "alternatives, wildcards and graphs",
            op.from_triples(op.pattern(op.col("who"), None, [1961, "nobody"], op.graph_col("graph"))).select(
                ["who", "graph"]
            ),
            ("/people/ines", "/people"),
        ),
        case(
            "one graph", op.from_triples(op.pattern(op.col("s"), None, None), None, "cellar"), ("/books/3",)
        ),
        case(
            "SPARQL keeps its order and its columns",
            op.from_sparql(
                "SELECT * { ?who <http://example.org/people#born> ?born } ORDER BY DESC(?born)"
            ).limit(1),
            ("/people/omar", 1975),
        ),
        case(
            "a row's document", TITLED.join_doc_uri("uri", "doc").select("uri").limit(1), ("/books/1.json",)
        ),
        case(
            "values from documents",
            TITLED.join_doc("node", "doc")
            .limit(1)
            .bind_as("tags", op.xpath("node", "/book/tags"))
            .unnest_inner("tags", "tag")
            .select("tag"),
            ("ines",),
            ("travel",),
        ),
        case(
            "documents by URI",
            op.from_literals([{"u": "/absent"}, {"u": "/loans/11.xml"}])
            .join_doc("d", "u")
            .select(op.as_("r", op.xpath("d", "//reader"))),
            ("<reader>Bo</reader>",),
        ),
        case(
            "a search",
            titles(
                BOOKS.where(op.cts.and_query([op.cts.collection_query("shelf"), op.cts.word_query("night")]))
            ),
            ("Night Trains",),
        ),
    ],
)
def test_plan(rows, plan, expected):
    assert [tuple(row.values()) for row in rows(plan)] == expected


def test_columns_keep_their_identity(rows):
    plan = BOOKS.join_inner(op.from_view(None, "loan", "l"), op.on("id", "bookId"))
    chosen = plan.select([BOOKS.col("id"), op.view_col("l", "id"), op.as_("id", 0)])
    assert list(rows(chosen)[0]) == ["library.book.id", "l.id", "id"]
    assert list(rows(plan.select("title", "t"))[0]) == ["t.title"]


def test_parameters_reach_steps_sql_and_triples(rows):
    plan = op.from_sql("SELECT title FROM book WHERE id >= @low ORDER BY id").limit(op.param("size"))
    assert rows(plan, low=2, size="1") == [{"library.book.title": "Night Trains"}]
    named = op.from_triples(op.pattern(op.col("who"), PERSON("name"), op.param("name")))
    assert rows(named, name="Omar") == [{"who": "/people/omar"}]
    sparql = op.from_sparql("SELECT ?who { ?who ?p @it ; ?q 'Avanti'@it }")
    assert rows(sparql, it=1975) == [{"who": "/people/omar"}]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (op.from_view("library", "books"), "Table 'library.books' not found"),
        (BOOKS.select("titel"), "Column not found: titel. Did you mean title"),
        (BOOKS.join_inner(LOANS).select("id"), "library.book.id or library.loan.id"),
        (BOOKS.join_inner(LOANS).select(None, "both"), "two columns are named both.id"),
        (BOOKS.limit(-1), "limit must be a non-negative number: -1"),
        (BOOKS.limit(op.param("size")), "'size' has no value"),
        (BOOKS.where(), "where cannot take these 0 arguments"),
        (BOOKS.union("loan"), "expected a plan"),
        (BOOKS.group_by(), "neither a key nor an aggregate"),
        (BOOKS.where(op.sql_condition("id IN (SELECT 1 FROM read_csv('x.csv'))")), "(?i)read_csv|subquer"),
        (op.from_sql("DROP TABLE library.book"), "SELECT"),
        (op.from_sparql("ASK { ?s ?p ?o }"), "SELECT"),
        (LETTERS.where(op.cts.word_query("a")), "do not come from documents"),
    ],
)
def test_a_faulty_plan_says_what_is_wrong(rows, plan, message):
    with pytest.raises(QueryError, match=message):
        rows(plan)


@settings(max_examples=25)
@given(
    name=st.text(min_size=1, max_size=8), text=st.text(max_size=12) | st.sampled_from(["'); --", "_0", "\\"])
)
def test_any_text_stays_text(library, name, text):
    built = op.json_object(op.prop(name, op.fn.concat(op.col(name), "")))
    plan = op.from_literals([{name: text}]).where(op.eq(op.col(name), text)).select(op.as_("it", built))
    ((found,),) = library.optic(plan).rows()
    assert json.loads(found) == {name: text}


def test_an_array_of_nodes_holds_nodes(rows):
    plan = op.from_literals([{"n": 1}, {"n": 2}]).bind_as("node", op.json_object(op.prop("n", op.col("n"))))
    assert rows(plan.group_by(None, op.array_aggregate("all", "node"))) == [{"all": '[{"n":1},{"n":2}]'}]


def test_a_kept_plan_is_not_taken_for_an_equal_one(rows):
    plan = op.from_literals([{"n": 1}]).select(op.as_("text", op.xs.string(op.param("value"))))
    assert [rows(plan, value=value)[0]["text"] for value in (1, True, 1)] == ["1", "true", "1"]


def test_unnamed_calls_of_sql_are_named_as_written(rows):
    assert rows(op.from_sql("SELECT sum(1), sum(2)")) == [{"sum(1)": 1, "sum(2)": 2}]


def test_a_word_query_may_name_its_property(rows):
    books = op.from_view("library", "book", "")
    word = rows(books)[0]["title"].upper()
    assert rows(books.where(op.cts.json_property_word_query("title", word, "case-insensitive")))
    assert not rows(books.where(op.cts.json_property_word_query("price", word, "case-insensitive")))


def test_a_pattern_tells_the_document_of_its_triple(rows):
    fragment = op.fragment_id_col("from")
    wrote = op.from_triples(op.pattern(op.col("book"), op.sem.iri("/wrote"), "/people/ines", fragment))
    assert rows(wrote.join_doc_uri("uri", fragment).select(["book", "uri"])) == [
        {"book": "/books/1", "uri": "/books/1.json"}
    ]
    assert not rows(wrote.where(op.cts.word_query("trains")))
    born = op.from_triples(op.pattern(op.col("who"), None, 1961, fragment))
    assert rows(born) == [{"who": "/people/ines", "from": None}]

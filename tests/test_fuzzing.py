"""Seeded damage to real examples. Whatever a parser of ours makes of it, only our own errors may come out."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from semhub import Hub, SemhubError
from semhub.matching.compile import compile_matcher
from semhub.merging.merger import Merger
from semhub.project.match_options.reader import read_match_options
from semhub.project.merge_options.reader import read_merge_options
from semhub.project.project import Project
from semhub.project.source_queries import parse_query
from semhub.project.templates import read_template
from semhub.query.optic import Sources, compile_plan, read_plan
from semhub.server.rest.multipart import read_parts
from semhub.views.extraction import Extractor
from tests.support.docs import REPOSITORY, examples

ROUNDS = int(os.environ.get("SEMHUB_FUZZ_ROUNDS", "150"))
SEED = int(os.environ.get("SEMHUB_FUZZ_SEED", "1"))
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    10**30,
    "",
    " ",
    "*",
    "(",
    "a/b",
    "\0",
    "é",
    [],
    {},
    [[]],
    [None],
    {"": 1},
]
ODD_TEXTS = [
    *"()[]{}<>'\"\\,.:;=/@$&-",
    "",
    " ",
    "\0",
    "\r\n",
    "null",
    "-1",
    "1e999",
    "NaN",
    "9" * 30,
    "é",
    "²",
    "\\u",
    "op.",
]
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
QUERIES = [
    "cts.collectionQuery(['load-crm', \"b\"])",
    "cts.andQuery([cts.directoryQuery('/a/', 'infinity'), cts.notQuery(cts.documentQuery('/a/1.json'))])",
    "cts.orQuery([cts.jsonPropertyValueQuery('kind', ['x', 2]), cts.trueQuery()]);",
]
PLANS = [
    "op.fromLiterals([{a: 1, b: 'x'}], 't').select(['a', op.as('c', op.fn.substring(op.col('b'), 1, 2))]).offset(1)",
    "op.fromView('Order', 'Order').groupBy('orderedBy', [op.count('n')]).orderBy(op.desc('n')).limit(3)",
    "op.fromLiterals([{a: 1}]).where(op.in(op.col('a'), [1, op.xs.decimal('2.5')])).union(op.fromLiterals([{a: 2}]))",
    "op.fromLiterals([{a: 2}]).bind(op.as('b', op.case([op.when(op.gt(op.col('a'), 1), op.xs.int('7'))], null)))",
]
MULTIPART = (
    '--b\r\nContent-Type: application/json\r\nContent-Disposition: attachment; filename="/a.json"\r\n\r\n{}\r\n'
    "--b\r\nContent-Type: text/plain\r\n\r\ntext\r\n--b--\r\n"
)


def texts(*patterns):
    return [file.read_text() for pattern in patterns for file in sorted(REPOSITORY.glob(pattern))]


def options(kind):
    page = f"docs/{kind}.md"
    return [*examples(page, "json"), *examples(page, "xml"), *texts(f"semhub/demo/project/steps/{kind}/*")]


def damaged_tree(tree, chance):
    """Stays JSON, so that the damage gets past the JSON parser to ours."""
    holders = [tree]
    for holder in holders:
        members = holder.values() if isinstance(holder, dict) else holder
        holders += [member for member in members if isinstance(member, dict | list) and member]
    holder = chance.choice(holders)
    place = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if (way := chance.random()) < 0.2:
        del holder[place]
    elif way < 0.4 and isinstance(holder[place], str):
        holder[place] = damaged_text(holder[place], chance)
    else:
        holder[place] = (
            chance.choice(ODD_VALUES) if way < 0.9 else json.loads(json.dumps(chance.choice(holders)))
        )
    return json.dumps(tree)


def damaged_text(text, chance):
    tokens = TOKEN.findall(text) or [""]
    words = [at for at, token in enumerate(tokens) if token.isalnum()]
    for _ in range(chance.randint(1, 2)):
        at = chance.choice(words) if words and chance.random() < 0.7 else chance.randrange(len(tokens))
        tokens[at] = chance.choice([chance.choice(ODD_TEXTS), chance.choice(tokens), tokens[at] * 2])
    return "".join(tokens)


def damaged(text, chance):
    is_json = text.startswith("{") and chance.random() < 0.85
    return damaged_tree(json.loads(text), chance) if is_json else damaged_text(text, chance)


def fuzz(read, seeds):
    for seed in seeds:
        read(seed)  # Damage to an example that is refused anyway would show little.
    chance, escaped = random.Random(SEED), {}
    for number in range(ROUNDS):
        text = damaged(seeds[number % len(seeds)], chance)
        try:
            with suppress(SemhubError):
                read(text)
        except Exception as error:
            escaped.setdefault(type(error), error).add_note(text)
    if escaped:
        raise ExceptionGroup("errors that are not ours", list(escaped.values()))


@pytest.fixture(scope="module")
def project(demo_folder):
    return Project.read(demo_folder)


def models_for(text, project):
    """The manual's examples are about other types, so they are read as options without a model."""
    return project.models if "Customer" in text else {}


def test_match_options(project):
    def read(text):
        models = models_for(text, project)
        compile_matcher(read_match_options(text, models, "f"), models.get("Customer"), project.resources)

    fuzz(read, options("matching"))


def test_merge_options(project):
    def read(text):
        models = models_for(text, project)
        Merger(read_merge_options(text, models, "f", False), models.get("Customer"), project.resources)

    fuzz(read, options("merging"))


def test_templates(project):
    fuzz(lambda text: Extractor([read_template(text.encode(), "f")], project.models), texts("tde/*"))


def test_models_flows_and_steps(project):
    chance = random.Random(SEED)
    for _ in range(ROUNDS // 3):
        file = chance.choice(sorted(project.files))
        with suppress(SemhubError):
            Project.of(project.folder, project.files | {file: damaged(project.files[file], chance)})


def test_optic(demo_folder):
    with Hub.open(demo_folder) as hub:
        catalog = hub.catalog()
    sources = Sources(sparql=pytest.fail, rows=pytest.fail, documents=pytest.fail, suppliers=pytest.fail)
    scripts = [*texts("queries/*.js"), *PLANS]
    seeds = [*scripts, *(json.dumps(read_plan(script).export()) for script in scripts)]
    fuzz(lambda text: compile_plan(read_plan(text), catalog, {}, sources), seeds)


def test_source_queries():
    fuzz(parse_query, QUERIES)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_multipart(encoding):
    def read(text):
        content_type, _, body = text.partition("\n")
        read_parts(body.encode(encoding), content_type)

    fuzz(read, [f"multipart/mixed; boundary=b\n{MULTIPART}"])

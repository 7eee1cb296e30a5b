"""Projects for benchmarks: one table of people, ingested, mapped, matched by rules and merged."""

import csv
import json
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import polars as pl

from benchmarks.timing import SHARED

ENTITY = "Person"
_NOT_PROPERTIES = ("id", "source", "updated_at")
_ADDRESS = ("street", "city", "state", "zip")


def exact(weight: int, *properties: str) -> dict[str, object]:
    rules = [{"entityPropertyPath": name, "matchType": "exact"} for name in properties]
    return {"name": " and ".join(properties), "weight": weight, "matchRules": rules}


HISTORICAL_RULES = {
    "matchRulesets": [
        exact(10, "first_name", "surname", "dob"),
        exact(10, "first_name", "surname", "postcode_fake"),
        exact(10, "dob", "postcode_fake"),
        exact(6, "surname", "dob"),
        exact(6, "first_name", "postcode_fake"),
        exact(4, "birth_place"),
    ],
    "thresholds": [{"thresholdName": "same", "action": "merge", "score": 10}],
}


def people_rules() -> dict[str, object]:
    return json.loads((SHARED / "bench" / "people-rules.json").read_text())


def write_project(folder: Path, records: Path, rules: dict[str, object]) -> Path:
    with records.open(newline="") as file:
        header = next(csv.reader(file))
    names = [name for name in header if name not in _NOT_PROPERTIES]
    ingestion = {
        "inputFilePath": str(records),
        "sourceFormat": "table",
        "idColumn": "id",
        "sourceColumn": "source",
    }
    if "updated_at" in header:
        ingestion["updatedColumn"] = "updated_at"
    return _write(folder, {ENTITY: _texts(names)}, ingestion, {"properties": _mapped(names)}, rules)


def write_nested_project(folder: Path, records: Path, format: str) -> Path:
    """The same people in JSON or XML files of a thousand each, with the address as a structured property."""
    table = pl.read_csv(records, infer_schema=False)
    names = [name for name in table.columns if name not in (*_NOT_PROPERTIES, *_ADDRESS)]
    (folder / "input").mkdir(parents=True)
    for number, part in enumerate(table.select("id", *names, home=pl.struct(_ADDRESS)).iter_slices(1000)):
        rows = part.to_dicts()
        if format == "json":
            text = json.dumps({"people": {"person": rows}})
        else:
            text = f"<people>{''.join(_element('person', row) for row in rows)}</people>"
        (folder / "input" / f"{number}.{format}").write_text(text)
    address = {
        "sourcedFrom": "home",
        "targetEntityType": "#/definitions/Address",
        "properties": _mapped(_ADDRESS),
    }
    mapping = {
        "expressionContext": "/people/person",
        "uriExpression": "concat('/person/', id)",
        "targetFormat": format,
        "properties": _mapped(names) | {"home": address},
    }
    definitions = {ENTITY: _texts(names), "Address": _texts(_ADDRESS)}
    definitions[ENTITY]["properties"]["home"] = {"$ref": "#/definitions/Address"}
    rules = json.loads(re.sub(f'(?<=Path": ")(?={"|".join(_ADDRESS)})', "home.", json.dumps(people_rules())))
    ingestion = {"inputFilePath": "input", "sourceFormat": format, "targetFormat": format}
    return _write(folder, definitions, ingestion, mapping, rules)


def write_learned_project(folder: Path, records: Path) -> Path:
    columns = ["--id", "id", "--source", "source", "--updated", "updated_at"]
    command = ["init", folder, "--from", records, "--entity", ENTITY, *columns]
    subprocess.run([sys.executable, "-m", "semhub", *command], check=True, capture_output=True)
    return folder


PEOPLE_PROJECTS: Mapping[str, Callable[[Path, Path], Path]] = {
    "flat": lambda folder, records: write_project(folder, records, people_rules()),
    "learned": write_learned_project,
    "json": partial(write_nested_project, format="json"),
    "xml": partial(write_nested_project, format="xml"),
}
"""By shape. All but the learned one match by rules."""


def _element(name: str, value: object) -> str:
    if value is None:
        return ""
    inner = (
        "".join(_element(*child) for child in value.items())
        if isinstance(value, dict)
        else escape(str(value))
    )
    return f"<{name}>{inner}</{name}>"


def _texts(names: Sequence[str]) -> dict:
    return {"properties": {name: {"datatype": "string"} for name in names}}


def _mapped(names: Sequence[str]) -> dict:
    return {name: {"sourcedFrom": name} for name in names}


def _write(folder: Path, definitions: dict, ingestion: dict, mapping: dict, rules: dict) -> Path:
    target = {"targetEntityType": ENTITY, "sourceQuery": f"cts.collectionQuery(['{ENTITY}'])"}
    newest = {"strategyName": "newest", "default": True, "maxValues": 1, "rankBy": ["newest"]}
    steps = {
        "ingestion": ingestion,
        "mapping": target
        | {"sourceQuery": "cts.collectionQuery(['people'])", "collections": [ENTITY]}
        | mapping,
        "matching": target | rules,
        "merging": target | {"mergeStrategies": [newest]},
    }
    info = {"title": ENTITY, "version": "1.0.0", "baseUri": "http://example.org/"}
    numbered = {str(number): {"stepId": f"people-{kind}"} for number, kind in enumerate(steps, 1)}
    files = {
        f"entities/{ENTITY}.entity.json": {"info": info, "definitions": definitions},
        "flows/people.flow.json": {"name": "people", "steps": numbered},
    }
    for kind, step in steps.items():
        files[f"steps/{kind}/people.step.json"] = {"name": "people", "stepDefinitionType": kind, **step}
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(content, indent=2))
    return folder

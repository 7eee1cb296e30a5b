"""Projects for benchmarks: one table of people, ingested, mapped, matched by rules and merged."""

import csv
import json
from pathlib import Path

from benchmarks.timing import SHARED

ENTITY = "Person"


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
    properties = [name for name in header if name not in {"id", "source", "updated_at"}]
    timed = {"updatedColumn": "updated_at"} if "updated_at" in header else {}
    target = {"targetEntityType": ENTITY, "sourceQuery": f"cts.collectionQuery(['{ENTITY}'])"}
    table = {
        "inputFilePath": str(records),
        "sourceFormat": "table",
        "idColumn": "id",
        "sourceColumn": "source",
    }
    newest = {"strategyName": "newest", "default": True, "maxValues": 1, "rankBy": ["newest"]}
    steps = {
        "ingestion": table | timed,
        "mapping": target
        | {
            "sourceQuery": "cts.collectionQuery(['people'])",
            "collections": [ENTITY],
            "properties": {name: {"sourcedFrom": name} for name in properties},
        },
        "matching": target | rules,
        "merging": target | {"mergeStrategies": [newest]},
    }
    files = {
        f"entities/{ENTITY}.entity.json": {
            "info": {"title": ENTITY, "version": "1.0.0", "baseUri": "http://example.org/"},
            "definitions": {ENTITY: {"properties": {name: {"datatype": "string"} for name in properties}}},
        },
        "flows/people.flow.json": {
            "name": "people",
            "steps": {str(number): {"stepId": f"people-{kind}"} for number, kind in enumerate(steps, 1)},
        },
    }
    for kind, step in steps.items():
        files[f"steps/{kind}/people.step.json"] = {"name": "people", "stepDefinitionType": kind, **step}
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(content, indent=2))
    return folder

"""A small project of suppliers and their orders, from three sources."""

import json

SOURCES = [{"sourceName": name, "weight": weight} for name, weight in (("erp", 3), ("crm", 2), ("web", 1))]
FIELDS = ("name", "tax", "phone", "email", "street", "city", "status")
WEIGHTS = {"tax": 60, "name": 30, "phone": 30, "email": 30}


def write(folder, path, content):
    file = folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return file


def model(name, properties, **definition):
    info = {"title": name, "version": "1.0.0", "baseUri": "http://example.org/"}
    return {"info": info, "definitions": {name: {"properties": properties, **definition}}}


def match_options(merge_at=60, **more):
    return {
        "matchRulesets": [
            {
                "name": name,
                "weight": weight,
                "matchRules": [{"entityPropertyPath": name, "matchType": "exact"}],
            }
            for name, weight in WEIGHTS.items()
        ],
        "thresholds": [
            {"thresholdName": "same", "action": "merge", "score": merge_at},
            {"thresholdName": "possible", "action": "notify", "score": 30},
        ],
        "vetoes": ["tax"],
        **more,
    }


def merge_options(**more):
    trust = {"maxValues": 1, "rankBy": ["trust", "newest"], "priorityOrder": {"sources": SOURCES}}
    return {"mergeStrategies": [{"strategyName": "trust", "default": True, **trust}], **more}


def set_matching(folder, **options):
    step = {"name": "match", "stepDefinitionType": "matching", "targetEntityType": "Supplier"}
    write(folder, "steps/matching/match.step.json", step | match_options(**options))


def set_merging(folder, **options):
    step = {"name": "merge", "stepDefinitionType": "merging", "targetEntityType": "Supplier"}
    write(folder, "steps/merging/merge.step.json", step | merge_options(**options))


def write_project(folder, pii=(), **properties):
    """Tax scores 60, and name, phone and email 30 each. 60 merges, 30 is for review, and tax is a veto."""
    text = {"datatype": "string"}
    supplier = dict.fromkeys(("code", *FIELDS), text) | properties
    write(folder, "entities/Supplier.entity.json", model("Supplier", supplier, pii=list(pii)))
    key = text | {
        "relatedEntityType": "http://example.org/Supplier-1.0.0/Supplier",
        "joinPropertyName": "code",
    }
    write(folder, "entities/Order.entity.json", model("Order", {"number": text, "supplier": key}))
    set_matching(folder)
    set_merging(folder)
    return folder


def write_orders(folder):
    """Adds every shape of foreign key: to the type itself, in a list, nested, as text for a number, and chained."""

    def key(entity_type, join_property):
        related = f"http://example.org/{entity_type}-1.0.0/{entity_type}"
        return {"datatype": "string", "relatedEntityType": related, "joinPropertyName": join_property}

    code = key("Supplier", "code")
    write_project(folder, account={"datatype": "integer"}, parent=code)
    order = {
        "number": {"datatype": "string"},
        "supplier": code,
        "account": key("Supplier", "account"),
        "backups": {"datatype": "array", "items": code},
        "shipping": {"$ref": "#/definitions/Shipping"},
    }
    orders = model("Order", order)
    orders["definitions"]["Shipping"] = {"properties": {"carrier": code}}
    write(folder, "entities/Order.entity.json", orders)
    line = {"order": key("Order", "number"), "supplier": key("Order", "supplier")}
    write(folder, "entities/Line.entity.json", model("Line", line))

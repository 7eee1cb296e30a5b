"""The supplier project with the flow of the manual, and ways to vary its steps."""

import json

from tests.support.docs import examples
from tests.support.suppliers import write, write_project

FLOW, LOAD, MAP = map(json.loads, examples("docs/flows.md", "json"))
HEADER = "No,Company,Since,Changed\n"
ERP = HEADER + "1,Alder,01/02/2020,2024-03-01\n2,Birch,,2024-03-01\n3,Cedar,,2024-03-01\n"


def write_flow_project(folder):
    write_project(folder, since={"datatype": "date"})
    write(folder, "flows/nightly.flow.json", FLOW)
    write(folder, "input/erp.csv", ERP)
    set_step(folder, LOAD)
    set_step(folder, MAP)
    return folder


def set_step(folder, step, **changes):
    step = step | changes
    write(folder, f"steps/{step['stepDefinitionType']}/{step['name']}.step.json", step)
    return {"stepId": f"{step['name']}-{step['stepDefinitionType']}"}


def set_flow(folder, name, *steps, **settings):
    write(folder, f"flows/{name}.flow.json", {"name": name, "steps": dict(enumerate(steps, 1)), **settings})


def rows(hub, query):
    return list(hub.sql(query).rows())


def names(hub):
    return [name for (name,) in rows(hub, "SELECT name FROM Supplier ORDER BY name")]

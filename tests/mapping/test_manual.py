import json

from semhub.mapping.mapper import Mapper
from semhub.paths.instances import instance_of
from semhub.project.mappings import read_mapping
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources
from tests.support.docs import examples
from tests.support.mapping import STAMP, batch

PAGE = "docs/mapping.md"


def test_the_example_maps_as_the_page_says(tmp_path):
    member, loan, source, step, expected = map(json.loads, examples(PAGE, "json"))
    files = ("custom-modules/mapping-functions/digits.py", "branches.py")
    (tmp_path / "modules" / files[0]).parent.mkdir(parents=True)
    for file, code in zip(files, examples(PAGE, "python"), strict=True):
        (tmp_path / "modules" / file).write_text(code)
    models = read_models({"member": member, "loan": loan})
    mapper = Mapper(
        read_mapping(step, models, None, {}), models, ProjectResources(tmp_path), lambda uri: None
    )

    records = mapper.map(batch(source), STAMP, "ann").records

    assert [(each.uri, json.loads(each.content)) for each in records["Member"]] == [
        ("/Member/0042.json", expected)
    ]
    assert [instance_of(each, models["Loan"]) for each in records["Loan"]] == [
        {"number": 7, "member": 42},
        {"number": 8, "member": 42},
    ]

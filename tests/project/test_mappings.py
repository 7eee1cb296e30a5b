import json

import pytest

from semhub.model.errors import ConfigError
from semhub.model.mapping import Validation
from semhub.project.mappings import read_mapping
from tests.support.mapping import MODELS, spec

FILES = {
    f"mappings/old/old-{version}.mapping.json": json.dumps(
        {
            "targetEntityType": "http://x.test/Reader-0.1/Reader",
            "properties": {"name": {"sourcedFrom": f"v{version}"}},
        }
    )
    for version in (2, 10)
}


def test_an_inline_step_reads_its_version_of_a_mapping_file_or_the_latest(tmp_path):
    (tmp_path / "mappings/old").mkdir(parents=True)
    for path, text in FILES.items():
        (tmp_path / path).write_text(text)
    for folder in (FILES, tmp_path):
        specs = [
            read_mapping({"mapping": {"name": "old", **v}}, MODELS, "flow", folder)
            for v in ({"version": 2}, {})
        ]
        assert [each.entities[0].properties[0].expression for each in specs] == ["v2", "v10"]


@pytest.mark.parametrize(
    ("reference", "message"),
    [({"name": "olde"}, "Did you mean old"), ({"name": "old", "version": 3}, "Use one of: 2, 10")],
)
def test_a_missing_mapping_file_is_named(reference, message):
    with pytest.raises(ConfigError, match=message):
        read_mapping({"mapping": reference}, MODELS, "flow", FILES)


def test_all_faults_are_reported_together():
    with pytest.raises(ConfigError) as raised:
        spec(
            {"name": {"sourcedFrom": ["a"]}},
            targetFormat="yaml",
            permissions="clerk",
            namespaces={"map": "urn:x"},
            relatedEntityMappings=[{"targetEntityType": "Lone"}],
        )
    assert {fault.place for fault in raised.value.faults} == {
        "properties.name.sourcedFrom",
        "targetFormat",
        "permissions",
        "namespaces.map",
        "relatedEntityMappings[0].targetEntityType",
    }


def test_entries_that_map_nothing_are_skipped_and_misspelt_ones_warned_of():
    read = spec({"nmae": "a", "card": {"sourcedFrom": " "}, "phone": None})
    assert read.entities[0].properties == ()
    assert read.warnings == (
        "map.step.json, at properties.nmae: Reader has no property 'nmae', so it is not mapped. Did you mean name?",
    )


@pytest.mark.parametrize("value", [True, False, "false", "doNotValidate", None])
def test_only_accept_and_reject_validate(value):
    assert spec({}, validateEntity=value).validation is Validation.OFF

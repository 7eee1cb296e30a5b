import pickle

import pytest

from semhub.model.errors import InputError
from semhub.paths.conversion import element_to_json, json_to_elements
from semhub.paths.parsing import dump_json, dump_xml, parse_json, parse_xml


def test_numbers_keep_their_spelling():
    text = '{"price":1.50,"id":123456789012345678901,"e":[1E3,-0.0]}'
    assert dump_json(pickle.loads(pickle.dumps(parse_json(text)))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_json_is_read_in_any_unicode_encoding(encoding):
    assert parse_json('{"name": "Zoë"}'.encode(encoding)) == {"name": "Zoë"}


def test_xml_is_read_in_the_encoding_that_it_declares_unless_already_text():
    text = '<?xml version="1.0" encoding="windows-1252"?><name>Zoë</name>'
    assert parse_xml(text.encode("cp1252")).text == parse_xml(text).text == "Zoë"


@pytest.mark.parametrize(
    ("parse", "data", "message"),
    [
        pytest.param(parse_json, '{\n"a": }', "f, at line 2, column 6: this is not valid JSON", id="json"),
        pytest.param(parse_json, "[NaN]", "NaN is not a JSON value", id="NaN"),
        pytest.param(parse_json, '["\\ud800"]', "not Unicode", id="half a character"),
        pytest.param(parse_json, b'["\xe9"]', "Save it as UTF-8", id="latin-1"),
        pytest.param(parse_json, "[" * 100_000, "more than 200 levels", id="deep json"),
        pytest.param(parse_json, "9" * 5000, "not valid JSON", id="endless number"),
        pytest.param(parse_xml, "<a>\n<b></a>", "f, at line 2: this is not well-formed", id="xml"),
        pytest.param(parse_xml, "", "not well-formed", id="empty"),
        pytest.param(parse_xml, "<a>" * 201 + "</a>" * 201, "more than 200 levels", id="deep xml"),
        pytest.param(parse_xml, "<a>" * 9999 + "</a>" * 9999, "more than 200 levels", id="deeper xml"),
    ],
)
def test_bad_input_is_named(parse, data, message):
    with pytest.raises(InputError, match=message):
        parse(data, "f")


def test_brackets_in_strings_are_no_nesting():
    assert parse_json('["' + "[" * 500 + '"]') == ["[" * 500]


@pytest.mark.parametrize("use", ["<a>&e;</a>", '<a b="&e;"/>'])
def test_entities_read_no_file(tmp_path, use):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    with pytest.raises(InputError) as raised:
        parse_xml(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]>{use}')
    assert "hidden" not in str(raised.value)


def test_json_becomes_xml():
    elements = json_to_elements({"unit cost": 2, "1st": [True, {"b": None}]})
    assert "".join(map(dump_xml, elements)) == (
        "<unit_20_cost>2</unit_20_cost><_31_st>true</_31_st><_31_st><b/></_31_st>"
    )


def test_xml_becomes_json():
    element = parse_xml('<p:a xmlns:p="urn:p" id="7">x<b>1</b><!--c--><b/></p:a>')
    assert element_to_json(element) == {"a": {"@id": "7", "b": ["1", ""], "$text": "x"}}

"""What the dialect assumes of elementpath's internals. A failure here means that an upgrade needs a review."""

import inspect
from zlib import crc32

import pytest
from elementpath.xpath31 import XPath31Parser
from elementpath.xpath_nodes import EtreeElementNode
from elementpath.xpath_tokens import XPathToken

from semhub.paths import dialect
from semhub.paths.dialect import FORBIDDEN, Dialect, weight
from semhub.paths.on_values import on_values
from semhub.paths.twins import ElementTwin

OVERRIDDEN = {
    "get_argument": ["context", "index"],
    "validated_value": ["item", "cls", "promote", "index"],
    "boolean_value": ["obj"],
    "string_value": ["obj"],
    "select": ["context"],
    "evaluate": ["context"],
    "iter_comparison_data": ["context"],
    "nud": [],
}


def test_every_override_is_listed():
    mixins = dialect._Lenient, dialect._Isolated, dialect._Metered, dialect._Forbidden
    assert {name for mixin in mixins for name in vars(mixin) if name[0] != "_"} == OVERRIDDEN.keys()


@pytest.mark.parametrize(("method", "parameters"), OVERRIDDEN.items())
def test_an_override_still_has_a_method_to_replace(method, parameters):
    _, *declared = inspect.signature(getattr(XPathToken, method)).parameters
    assert declared[: len(parameters)] == parameters


@pytest.mark.parametrize("name", ["iter_typed_values", "match_name"])
def test_a_twin_still_overrides_its_base(name):
    assert name in vars(ElementTwin)
    assert hasattr(EtreeElementNode, name)


def test_the_symbols_are_those_that_were_reviewed():
    """A new function may read outside the document, or multiply its work. Forbid or meter it, then update this."""
    symbols = sorted(XPath31Parser.symbol_table)
    assert (len(symbols), crc32(" ".join(symbols).encode())) == (383, 738307271)


def test_what_is_forbidden_or_metered_by_name_still_has_that_name():
    symbols = {token.symbol for token in XPath31Parser.symbol_table.values()}
    assert {*FORBIDDEN, *dialect._MULTIPLYING, "to"} <= symbols


@pytest.mark.parametrize("expression", ["[1, 2, 3]", "array {1, 2, 3}", "map {1: 1, 2: 2, 3: 3}"])
def test_arrays_and_maps_are_weighed_by_their_members(expression):
    assert weight(XPath31Parser().parse(expression).evaluate()) == 4


def test_a_copied_token_takes_other_operands():
    divide, _ = on_values(Dialect().parse("a idiv b"))
    assert divide([7], [2]) == [3]

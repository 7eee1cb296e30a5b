"""Builds and navigates JSON and XML nodes, which SQL holds as their text."""

import re
from collections.abc import Mapping
from functools import lru_cache

from semhub.model.documents import Document, Format
from semhub.model.errors import QueryError
from semhub.paths.compiler import compile_path
from semhub.paths.nodes import Item, JsonNode, XmlNode, root, text_of
from semhub.paths.parsing import dump_json, dump_xml, parse_json
from semhub.paths.path import Path
from semhub.paths.syntax import NAME
from semhub.paths.syntax import STRING as QUOTED
from semhub.query.optic.functions.kinds import Computed, Formula, Function
from semhub.query.optic.types import BOOLEAN, NODE, NUMBER, STRING, Type
from semhub.query.optic.values import AS_JSON

_PROPERTY = Type("property")
_ATTRIBUTE = Type("attribute")

# Steps with flat predicates. Full XPath could loop for as long as it liked, out of reach of the time limit.
_KIND = rf"(?:text|node|position|last|number|string|data|(?:array|object|number|boolean|null)-node)\((?:{QUOTED})?\)"
_TEST = rf"(?:{_KIND}|\.|@?(?:(?:{NAME}|\*):)?{NAME}|@?\*)"
_VALUE = rf"(?:{QUOTED}|-?[\d.]*\d|{_TEST}(?:/{_TEST})*)"
_LINEAR = (
    "contains|starts-with|ends-with|not|exists|empty|count|number|string|string-length|lower-case|upper-case"
)
_OPERAND = rf"(?:(?:fn:)?(?:{_LINEAR})\(\s*{_VALUE}(?:\s*,\s*{_VALUE})?\s*\)|{_VALUE})"
_OPERATOR = r"(?:\s*(?:[!<>]?=|[<>])\s*|\s+(?:and|or|eq|ne|lt|le|gt|ge)\s+)"
_CHOICE = rf"(?:\(\s*{_TEST}(?:\s*\|\s*{_TEST})*\s*\)|{_TEST})"
_STEP = rf"{_CHOICE}(?:\[\s*(?>{_OPERAND})(?:{_OPERATOR}(?>{_OPERAND}))*\s*\])*"
_SIMPLE_PATH = re.compile(rf"/|/{{0,2}}(?>{_STEP})(?://?(?>{_STEP}))*")


def node_text(document: Document) -> str:
    if document.format in (Format.JSON, Format.XML):
        return re.sub(r"^<\?xml\s[^>]*>\s*", "", document.content.lstrip("\ufeff \t\r\n"))
    return dump_json(document.content)


@lru_cache(maxsize=64)
def _path(text: str, namespaces: str) -> Path:
    if not _SIMPLE_PATH.fullmatch(text.strip()) or text.count("//") > 2:
        fix = "Use steps by name, // at most twice, and predicates that compare, such as /order/line[qty > 1]/sku."
        raise QueryError(f"{text!r:.80} is not a simple path", fix)
    prefixes = parse_json(namespaces)
    if not isinstance(prefixes, dict):
        raise QueryError("the namespace bindings must be an object, from prefix to namespace")
    return compile_path(text, {prefix: str(namespace) for prefix, namespace in prefixes.items()})


def _serialised(item: Item) -> str:
    if isinstance(item, XmlNode):
        return dump_xml(item.value)
    return dump_json(item.value if isinstance(item, JsonNode) else text_of(item))


def _select(node: str, path: str, namespaces: str) -> str | None:
    document = Document("", node, Format.XML if node.startswith("<") else Format.JSON)
    found = [_serialised(item) for item in _path(path, namespaces).select(root(document))]
    if len(found) < 2:
        return found[0] if found else None
    return f"[{','.join(dump_json(text) if text.startswith('<') else text for text in found)}]"


XPATH = Computed((NODE, STRING, NODE), NODE, _select)


def _escaped(text: str) -> str:
    return f"""replace(replace(replace(replace({text}, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;')"""


_NAME = r"if(regexp_full_match(_0, '[\pL_][\pL\pN_.:-]*'), _0, error('an XML name is not valid'))"
_CONTENT = f"""array_to_string(list_transform(_2, lambda part:
    if(starts_with(part, '<'), part, {_escaped("json_extract_string(part, '$')")})), '')"""
_ELEMENT = f"""concat('<', {_NAME}, array_to_string(_1, ''),
    coalesce('>' || nullif({_CONTENT}, '') || '</' || _0 || '>', '/>'))"""

NODES: Mapping[str, Function] = {
    "json-document": Formula((NODE,), NODE, "_0"),
    "json-object": Formula(
        (_PROPERTY.sequence,), NODE, "concat('{', array_to_string(_0, ','), '}')", (None,)
    ),
    "prop": Formula((STRING, NODE), _PROPERTY, f"concat(to_json(_0), ':', {AS_JSON.format('_1')})"),
    "json-array": Formula(
        (NODE.sequence,),
        NODE,
        f"concat('[', array_to_string(list_transform(_0, lambda part: {AS_JSON.format('part')}), ','), ']')",
        (None,),
    ),
    "json-string": Formula((STRING,), NODE, "CAST(to_json(_0) AS VARCHAR)"),
    "json-number": Formula((NUMBER,), NODE, "CAST(to_json(_0) AS VARCHAR)"),
    "json-boolean": Formula((BOOLEAN,), NODE, "CAST(_0 AS VARCHAR)"),
    "json-null": Formula((), NODE, "'null'"),
    "xml-document": Formula((NODE,), NODE, "_0"),
    "xml-element": Formula((STRING, _ATTRIBUTE.sequence, NODE.sequence), NODE, _ELEMENT, (None, None)),
    "xml-attribute": Formula(
        (STRING, STRING), _ATTRIBUTE, f"""' ' || {_NAME} || '="' || {_escaped("_1")} || '"'"""
    ),
    "xml-text": Formula((STRING,), NODE, "CAST(to_json(_0) AS VARCHAR)"),
    "xml-comment": Formula((STRING,), NODE, "'<!--' || regexp_replace(_0, '-(-|$)+', '- ', 'g') || '-->'"),
    "xml-pi": Formula((STRING, STRING), NODE, f"'<?' || {_NAME} || ' ' || replace(_1, '?>', '? >') || '?>'"),
    "xdmp:to-json": Formula((NODE,), NODE, "_0"),
}

"""The text that a saved file gets: what its author wrote where that diffs well, else one setting a line."""

import json
import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from semhub.model.errors import ConfigError
from semhub.paths.parsing import parse_xml
from semhub.project.spelling import is_xml, open_options

Content = str | bytes | Mapping[str, Any]
"""JSON or XML, as text or as parsed JSON."""

JsonObject = dict[str, Any]

_INDENT = re.compile(r"^([ \t]+)\S", re.MULTILINE)


def holds_xml(content: Content) -> bool:
    return not isinstance(content, Mapping) and is_xml(content)


def as_object(content: Content, file: str) -> JsonObject:
    if holds_xml(content):
        raise ConfigError("this is XML", "Write it as JSON.", file)
    return dict(open_options(content, file).data)


def text_of(content: Content, file: str, former: str | None = None) -> str:
    """`former` is the text that it replaces, whose indentation is kept."""
    if not isinstance(content, Mapping) and is_xml(content):
        root = parse_xml(content, file)
        if "\n" not in (root.text or ""):
            etree.indent(root)
        return etree.tostring(root.getroottree(), encoding="unicode") + "\n"
    data = as_object(content, file)
    if former and not is_xml(former) and _same_json(former, data):
        return former
    written = content.decode(json.detect_encoding(content)) if isinstance(content, bytes) else content
    if isinstance(written, str) and "\n" in written.strip():
        return written.lstrip("\ufeff").replace("\r\n", "\n").strip() + "\n"
    indent = _INDENT.search(former or "")
    return json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"


def _same_json(text: str, data: Mapping[str, Any]) -> bool:
    try:
        return bool(json.loads(text) == data)
    except ValueError:
        return False

"""Reads JSON and XML envelopes alike."""

import json

from lxml import etree

from semhub.model.documents import Format


def holders_at(document, path):
    """The values at a path of local names. A JSON array is left whole at the last step."""
    if document.format is Format.XML:
        found = etree.fromstring(document.content).findall("/".join(f"{{*}}{s}" for s in path.split("/")))
        return [element.text or "" for element in found]
    found = [json.loads(document.content)["envelope"]]
    for step in path.split("/"):
        found = [holder[step] for holder in flattened(found) if step in holder]
    return found


def flattened(values):
    return [item for value in values for item in (value if isinstance(value, list) else [value])]

"""Puts raw documents into the envelopes of an ingestion step."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from semhub.model.documents import Document, Documents, Format, Shape
from semhub.paths.conversion import element_to_json, json_to_elements
from semhub.paths.parsing import dump_json, dump_xml, parse
from semhub.paths.path import INSTANCE
from semhub.paths.xml_envelopes import xml_envelope

HeadersOf = Callable[[str], Mapping[str, Any]]
"""Gives the headers for the documents of a source."""


def enveloped(
    raw: Documents, target: Format, headers_of: HeadersOf, triples: list[Any], are_rows: bool
) -> tuple[Documents, dict[int, str]]:
    """The envelopes, and by row why a document has none. Text and binary documents stay as they are."""
    if target in (Format.TEXT, Format.BINARY) or not len(raw):
        return raw, {}
    headers = {source: headers_of(source) for source in raw.frame["source"].unique()}
    starts = {
        source: f'{{"envelope":{{"headers":{dump_json(each)},"triples":{dump_json(triples)},"instance":'
        for source, each in headers.items()
    }
    end = ',"attachments":null}}'
    if target is Format.JSON and (raw.frame["format"] == target).all():
        content = pl.concat_str(pl.col("source").replace_strict(starts), "content", pl.lit(end))
        flat = raw.flat and replace(raw.flat, shape=Shape(INSTANCE))
        return Documents(raw.frame.with_columns(content=content), flat), {}
    done, failures = [], {}
    for row, document in enumerate(raw):
        try:
            if document.format is Format.BINARY:
                done.append(document)
                continue
            if target is Format.JSON:
                text = starts[document.source] + _json(document) + end
            else:
                parts = json_to_elements(dict(headers[document.source])), json_to_elements(triples)
                text = xml_envelope(*parts, _xml(document, are_rows), "")
            done.append(replace(document, content=text, format=target))
        except ValueError as error:
            failures[row] = f"it cannot be written as XML: {error}"
    return Documents.of(done), failures


def _json(document: Document) -> str:
    value = parse(document)
    return dump_json(element_to_json(value) if document.format is Format.XML else value)


def _xml(document: Document, is_row: bool) -> str:
    if document.format is Format.XML:
        return document.content
    value = parse(document)
    wrapped = {"root": value} if is_row or document.format is Format.TEXT else value
    return "".join(map(dump_xml, json_to_elements(wrapped)))

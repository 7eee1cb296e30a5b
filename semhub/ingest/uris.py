"""The URIs of ingested documents. None depends on chance or on the clock."""

import re
from hashlib import blake2b
from pathlib import Path
from urllib.parse import quote

import polars as pl

from semhub.ingest.columns import Identified
from semhub.model.flows import Ingestion

_LEGAL = "/:@!$&'()*+,;="


def keyed_uris(owner: str, rows: Identified, extension: str = "json") -> pl.Series:
    """`/OWNER/SOURCE/ID.json`, where the owner is an entity type or a step."""
    return f"/{quote(owner, '')}/" + _escaped(rows.source) + "/" + _escaped(rows.source_id) + f".{extension}"


def file_uri(ingestion: Ingestion, path: Path) -> str:
    if ingestion.uri_replacements:
        return _encoded(_replaced(ingestion, path)).removesuffix(".gz")
    return _encoded(ingestion.uri_prefix + path.name).removesuffix(".gz")


def row_uris(ingestion: Ingestion, step: str, path: Path, ids: pl.Series, extension: str) -> pl.Series:
    """Each row's derived id and occurrence, and its step, in the shape of a UUID."""
    folder = _replaced(ingestion, path.parent).removesuffix("/")
    prefix = f"{folder}/" if ingestion.uri_replacements else ingestion.uri_prefix
    salt = blake2b(step.encode(), digest_size=4).hexdigest()
    digits = ids.str.head(16) + salt + ids.str.slice(17).str.zfill(8)
    uuids = digits.str.replace("^(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    return _encoded(prefix) + uuids + f".{extension}"


def _replaced(ingestion: Ingestion, path: Path) -> str:
    text = path.as_posix()
    for pattern, replacement in ingestion.uri_replacements:
        template = re.sub(r"\$(\d)", r"\\g<\1>", replacement.replace("\\", r"\\"))
        text = re.sub(pattern, template, text)
    return text


def _encoded(uri: str) -> str:
    return quote(uri, _LEGAL, errors="surrogateescape")


def _escaped(text: pl.Series) -> pl.Series:
    rows = text.str.contains(r"[^A-Za-z0-9_.~-]").arg_true()
    if not len(rows):
        return text
    return text.clone().scatter(rows, [quote(each, "") for each in text.gather(rows)])

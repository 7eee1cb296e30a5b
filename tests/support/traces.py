"""Searches all that a hub keeps for a text, however it is packed."""

import gzip
import re
from base64 import urlsafe_b64decode
from urllib.parse import unquote

import polars as pl


def traces(hub, value):
    """The quads that hold it, since the store's files are compressed, and the files whose name or bytes do."""
    dump, wanted = hub.workspace.folder / "dump.nq.gz", value.lower()
    hub.export(None, dump)
    lines = gzip.decompress(dump.read_bytes()).decode().splitlines()
    files = [file for file in hub.workspace.data.rglob("*") if file.is_file()]
    return [line for line in lines if wanted in _decoded(line).lower()] + [
        file for file in files if wanted in _decoded(f"{file.name} {_content(file)}").lower()
    ]


def _content(file):
    try:
        data = file.read_bytes()
    except FileNotFoundError:  # The store compacted it meanwhile.
        return ""
    text = data.decode(errors="ignore")
    return text + pl.read_ipc(data).write_json() if text.startswith("ARROW1") else text


def _decoded(text):
    """With percent escapes undone, and the ids of reviews, which are base64."""
    packed = (found[: len(found) // 4 * 4] for found in re.findall(r"R(I[\w-]{16,})", text, re.ASCII))
    return " ".join(
        [text, unquote(text), *(urlsafe_b64decode(each).decode(errors="ignore") for each in packed)]
    )

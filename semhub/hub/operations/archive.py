"""A backup's file: a zip of N-Quads and project files, whose comment is the SHA-256 of all before it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import orjson

from semhub.durable import replacing
from semhub.model.errors import InputError, unwritable
from semhub.store.formats import too_new
from semhub.store.vocabulary import FORMAT_VERSION

MANIFEST, QUADS = "semhub-backup.json", "store.nq"
_DIGEST_BYTES = 64
_ZIP_HEADER_BYTES = 30
_PIECE_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Backup:
    commit: int
    time: datetime
    format: int = FORMAT_VERSION


def is_backup(file: Path) -> bool:
    """Whether it begins as one: the manifest's name follows a zip's first header."""
    with file.open("rb") as stream:
        return stream.read(_ZIP_HEADER_BYTES + len(MANIFEST)).endswith(MANIFEST.encode())


@contextmanager
def writing(file: Path, backup: Backup) -> Iterator[ZipFile]:
    """Only its owner can read the file, since it holds every value."""
    try:
        with replacing(file, 0o600) as stream:
            with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = bytes(_DIGEST_BYTES)
                archive.writestr(MANIFEST, orjson.dumps(backup))
                yield archive
            stream.write(_digest(stream))
    except OSError as error:
        raise unwritable(error, file) from error


@contextmanager
def reading(file: Path) -> Iterator[tuple[ZipFile, Backup]]:
    if not file.is_file():
        raise InputError("there is no such file", "Check the path.", file)
    if not is_backup(file):
        raise InputError("this is not a backup", "Name a file that `semhub backup` wrote.", file)
    with file.open("rb") as stream:
        if _digest(stream) != stream.read():
            raise InputError("the backup is damaged or cut short", "Use another copy of it.", file)
        with ZipFile(stream) as archive:
            manifest = orjson.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                raise too_new(manifest["format"], file)
            time = datetime.fromisoformat(manifest["time"])
            yield archive, Backup(manifest["commit"], time, manifest["format"])


def _digest(stream: IO[bytes]) -> bytes:
    """Leaves the stream where the digest belongs."""
    digest, end = hashlib.sha256(), stream.seek(0, os.SEEK_END) - _DIGEST_BYTES
    stream.seek(0)
    for start in range(0, end, _PIECE_BYTES):
        digest.update(stream.read(min(_PIECE_BYTES, end - start)))
    return digest.hexdigest().encode()

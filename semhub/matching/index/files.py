"""Snapshots on disk: an immutable Arrow file per tier, and a manifest whose replacement is the commit."""

import json
import os
import zlib
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from semhub.matching.index.snapshot import EMPTY, Snapshot
from semhub.matching.index.tiers import Array, Table, Tier

FORMAT = 1
MANIFEST = "manifest.json"
LIBRARIES = (
    *("semhub", "polars", "numpy", "rapidfuzz"),
    *("anyascii", "cleanco", "doublemetaphone", "nicknames", "phonenumberslite"),
)
"""Those on which saved hashes, features or scores depend."""
ALWAYS_CHECKED_BYTES = 16 * 2**20
"""A larger file is read through for its checksum only if its time has changed, so that loading stays quick."""


@dataclass(frozen=True, slots=True)
class Seal:
    """What a tier's file was when it was written."""

    size: int
    modified: int
    checksum: int

    @classmethod
    def of(cls, file: Path) -> "Seal":
        checksum = 0
        with file.open("rb") as stream:
            while piece := stream.read(2**20):
                checksum = zlib.crc32(piece, checksum)
        status = file.stat()
        return cls(status.st_size, status.st_mtime_ns, checksum)

    def untouched(self, file: Path) -> bool:
        status = file.stat()
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified)

    def holds(self, file: Path) -> bool:
        if self.size > ALWAYS_CHECKED_BYTES and self.untouched(file):
            return True
        return Seal.of(file).checksum == self.checksum


def save(snapshot: Snapshot, folder: Path, commit: int) -> None:
    """Writes only the tiers that the folder lacks, and then removes those that are no longer used."""
    folder.mkdir(parents=True, exist_ok=True)
    saved = (_read_manifest(folder) or {}).get("seals", {})
    parts: dict[str, list[str]] = {}
    seals = {}
    for part in fields(Snapshot):
        tiers = getattr(snapshot, part.name).tiers
        parts[part.name] = [tier.name for tier in tiers]
        for tier in tiers:
            file = _file(folder, tier.name)
            if not (tier.name in saved and file.exists() and Seal(**saved[tier.name]).untouched(file)):
                _write(file, tier)
                saved[tier.name] = asdict(Seal.of(file))
            seals[tier.name] = saved[tier.name]
    body = json.dumps(
        {"versions": library_versions(), "commit": commit, "parts": parts, "seals": seals}
    ).encode()
    draft = folder / "manifest.draft"
    draft.write_bytes(json.dumps([zlib.crc32(body), body.decode()]).encode())
    _publish(draft, folder / MANIFEST)
    for file in [*folder.glob("*.arrow"), *folder.glob("*.draft")]:
        if file.stem not in seals:
            file.unlink()


def load(folder: Path) -> tuple[Snapshot, int] | None:
    """None if there is no snapshot, or it is damaged, or other versions of the libraries wrote it."""
    manifest = _read_manifest(folder)
    if manifest is None or manifest["versions"] != library_versions():
        return None
    try:
        if not all(Seal(**seal).holds(_file(folder, name)) for name, seal in manifest["seals"].items()):
            return None
        frames = {name: _map(_file(folder, name)) for name in manifest["seals"]}
    except OSError:
        return None
    parts: dict[str, Any] = {}
    for part, names in manifest["parts"].items():
        empty = getattr(EMPTY, part)
        content = (lambda frame: frame) if isinstance(empty, Table) else _arrays
        tiers = tuple(Tier(content(frames[name]), frames[name].height, name) for name in names)
        parts[part] = replace(empty, tiers=tiers)
    return Snapshot(**parts), manifest["commit"]


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.arrow"


@cache
def library_versions() -> dict[str, str]:
    return {"format": str(FORMAT)} | {library: version(library) for library in LIBRARIES}


def _read_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        checksum, body = json.loads((folder / MANIFEST).read_bytes())
        return json.loads(body) if zlib.crc32(str(body).encode()) == checksum else None
    except (OSError, ValueError, TypeError):
        return None


def _write(file: Path, tier: Tier[Any]) -> None:
    frame = tier.content
    if not isinstance(frame, pl.DataFrame):
        frame = pl.DataFrame({str(place): column for place, column in enumerate(frame)})
    draft = file.with_suffix(".draft")
    # One batch, so that mapping the file gives whole columns without a copy.
    frame.write_ipc(draft, compat_level=pl.CompatLevel.newest(), record_batch_size=frame.height)
    _publish(draft, file)


def _publish(draft: Path, file: Path) -> None:
    with draft.open("rb+") as stream:
        os.fsync(stream.fileno())
    draft.replace(file)


def _map(file: Path) -> pl.DataFrame:
    import pyarrow as pa  # Polars' own reader copies the file into memory.

    with pa.memory_map(str(file)) as source:
        return pl.DataFrame(pa.ipc.open_file(source).read_all())


def _arrays(frame: pl.DataFrame) -> list[Array]:
    return [column.to_numpy() for column in frame]

"""Snapshots on disk: an immutable Arrow file per tier, and a manifest whose replacement is the commit."""

import json
import zlib
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from semhub.durable import replacing
from semhub.matching.index.snapshot import EMPTY, Snapshot
from semhub.matching.index.tiers import Array, Table, Tier

FORMAT = 2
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


@dataclass(frozen=True, slots=True)
class Manifest:
    versions: dict[str, str]
    commit: int
    parts: dict[str, list[str]]
    """The names of the tiers of each part of the snapshot."""
    seals: dict[str, Seal]

    @classmethod
    def read(cls, folder: Path) -> "Manifest | None":
        try:
            checksum, body = json.loads((folder / MANIFEST).read_bytes())
            if zlib.crc32(str(body).encode()) != checksum:
                return None
            held = json.loads(body)
            return cls(**held | {"seals": {name: Seal(**seal) for name, seal in held["seals"].items()}})
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        body = json.dumps(asdict(self))
        with replacing(folder / MANIFEST) as stream:
            stream.write(json.dumps([zlib.crc32(body.encode()), body]).encode())


def save(snapshot: Snapshot, folder: Path, commit: int) -> None:
    """Writes only the tiers that the folder lacks, and then removes all that is no longer used."""
    saved = former.seals if (former := Manifest.read(folder)) else {}
    tiers = {part.name: getattr(snapshot, part.name).tiers for part in fields(Snapshot)}
    seals = {}
    for tier in chain(*tiers.values()):
        file, seal = _file(folder, tier.name), saved.get(tier.name)
        seals[tier.name] = seal if seal and file.exists() and seal.untouched(file) else _write(file, tier)
    parts = {part: [tier.name for tier in own] for part, own in tiers.items()}
    Manifest(library_versions(), commit, parts, seals).write(folder)
    for file in list(folder.iterdir()):
        if file.name != MANIFEST and file.stem not in seals:
            file.unlink()


def load(folder: Path) -> tuple[Snapshot, int] | None:
    """None if there is no snapshot, or it is damaged, or other versions of the libraries wrote it."""
    manifest = Manifest.read(folder)
    if manifest is None or manifest.versions != library_versions():
        return None
    try:
        if not all(seal.holds(_file(folder, name)) for name, seal in manifest.seals.items()):
            return None
        frames = {name: _map(_file(folder, name)) for name in manifest.seals}
    except OSError:
        return None
    parts: dict[str, Any] = {}
    for part, names in manifest.parts.items():
        empty = getattr(EMPTY, part)
        content = (lambda frame: frame) if isinstance(empty, Table) else _arrays
        tiers = tuple(Tier(content(frames[name]), frames[name].height, name) for name in names)
        parts[part] = replace(empty, tiers=tiers)
    return Snapshot(**parts), manifest.commit


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.arrow"


@cache
def library_versions() -> dict[str, str]:
    return {"format": str(FORMAT)} | {library: version(library) for library in LIBRARIES}


def _write(file: Path, tier: Tier[Any]) -> Seal:
    frame = tier.content
    if not isinstance(frame, pl.DataFrame):
        frame = pl.DataFrame({str(place): column for place, column in enumerate(frame)})
    with replacing(file) as stream:
        # One batch, so that mapping the file gives whole columns without a copy.
        frame.write_ipc(stream, compat_level=pl.CompatLevel.newest(), record_batch_size=frame.height)
    return Seal.of(file)


def _map(file: Path) -> pl.DataFrame:
    import pyarrow as pa  # Polars' own reader copies the file into memory.

    with pa.memory_map(str(file)) as source:
        return pl.DataFrame(pa.ipc.open_file(source).read_all())


def _arrays(frame: pl.DataFrame) -> list[Array]:
    return [column.to_numpy() for column in frame]

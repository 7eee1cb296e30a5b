"""A feed's tables as Arrow files, so that a new process need not extract them again."""

import hashlib
import shutil
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import orjson
import pyarrow as pa

from semhub.model.templates import ViewName

_MANIFEST = "manifest.json"


@dataclass(frozen=True, slots=True)
class Cached:
    commit: int
    tables: dict[ViewName, pa.Table]


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, feed: str, fingerprint: str) -> Cached | None:
        """None if the files are missing, damaged or of another fingerprint."""
        folder = self._folder_of(feed)
        try:
            manifest = orjson.loads((folder / _MANIFEST).read_bytes())
            if manifest["fingerprint"] != fingerprint:
                return None
            tables = {}
            for number, (schema, view, checksum) in enumerate(manifest["views"]):
                data = _mapped(folder / f"{number}.arrow")
                if zlib.crc32(data) != checksum:
                    return None
                tables[ViewName(schema, view)] = pa.ipc.open_file(data).read_all()
            return Cached(int(manifest["commit"]), tables)
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def write(
        self,
        feed: str,
        fingerprint: str,
        commit: int,
        tables: Iterable[tuple[ViewName, pa.RecordBatchReader]],
    ) -> None:
        """The manifest comes last, so a write that is cut short leaves no cache at all."""
        folder = self._folder_of(feed)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        views = []
        for number, (name, batches) in enumerate(tables):
            file = folder / f"{number}.arrow"
            with pa.ipc.new_file(str(file), batches.schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
            views.append((name.schema, name.view, zlib.crc32(_mapped(file))))
        manifest = {"fingerprint": fingerprint, "commit": commit, "views": views}
        (folder / _MANIFEST).write_bytes(orjson.dumps(manifest))

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _folder_of(self, feed: str) -> Path:
        return self._folder / hashlib.sha256(feed.encode()).hexdigest()[:16]


def _mapped(file: Path) -> pa.Buffer:
    with pa.memory_map(str(file)) as mapped:
        return mapped.read_buffer()

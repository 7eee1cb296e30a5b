"""Rows that wait for their commit, compressed."""

from __future__ import annotations

import io
from dataclasses import dataclass, replace

import polars as pl

from semhub.model.documents import Documents, Flat


@dataclass(frozen=True, slots=True)
class Packed:
    frame: bytes
    columns: bytes
    flat: Flat | None
    """Without its columns."""

    @classmethod
    def of(cls, documents: Documents) -> Packed:
        if not (flat := documents.flat) or not flat.columns.width:
            return cls(_packed(documents.frame), b"", flat)
        return cls(_packed(documents.frame), _packed(flat.columns), replace(flat, columns=pl.DataFrame()))

    def unpacked(self) -> Documents:
        flat = (
            replace(self.flat, columns=pl.read_ipc(self.columns)) if self.flat and self.columns else self.flat
        )
        return Documents(pl.read_ipc(self.frame), flat)


def _packed(frame: pl.DataFrame) -> bytes:
    frame.write_ipc(stream := io.BytesIO(), compression="lz4")
    return stream.getvalue()

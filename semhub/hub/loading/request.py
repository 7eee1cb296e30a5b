"""What a load is asked to do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from semhub.ingest.frames import table_of
from semhub.ingest.table import Table
from semhub.model.columns import Columns

Input = Path | Table


@dataclass(frozen=True, slots=True)
class Request:
    entity_type: str | None
    as_source: str | None
    columns: Columns
    snapshot: bool
    force: bool


def inputs_of(data: Any) -> Iterator[Input]:
    if isinstance(data, str | PathLike):
        yield Path(data)
    elif isinstance(data, list | tuple) and data and not isinstance(data[0], Mapping):
        for each in data:
            yield from inputs_of(each)
    else:
        yield table_of(data)

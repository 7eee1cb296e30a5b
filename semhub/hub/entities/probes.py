"""A record that is not stored, made ready for matching as an upsert would make it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from semhub.ingest.frames import table_of
from semhub.ingest.instances import fields_of, records_of
from semhub.ingest.rows import RowReader
from semhub.model.columns import Columns
from semhub.model.documents import Document, Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import InputError
from semhub.paths.parsing import dump_json

_SOURCE = "posted"


@dataclass(frozen=True, slots=True)
class Probe:
    record: Documents
    warnings: Sequence[str] = ()
    """A misspelt key would otherwise look like a search that found nothing."""


def probe_of(entity_type: EntityType | None, record: Mapping[str, Any], source: str | None = None) -> Probe:
    """From the type's properties, or from a whole envelope."""
    if entity_type is None or record.keys() == {"envelope"}:
        envelope = record if "envelope" in record else {"envelope": {"instance": record}}
        return Probe(
            Documents.of([Document("", dump_json(envelope), source=source or _SOURCE, source_id="")])
        )
    reader = RowReader(Columns(), source or _SOURCE, fields_of(entity_type))
    rows, documents = records_of(next(reader.read(partial(iter, [table_of([record])]))), entity_type)
    for reason in rows.table.rejects["reason"]:
        raise InputError(reason, "" if reason.endswith("?") else "Correct it, or leave it out.")
    if not rows.fields:
        fix = f"Use its properties as keys: {', '.join(entity_type.root.properties)}."
        raise InputError(f"the record has no property of {entity_type.name}", fix)
    unused = [key for key, value in record.items() if key not in rows.fields and value is not None]
    notes = [f"{key} is not compared, being no property of {entity_type.name}." for key in unused]
    return Probe(documents, [*notes, *rows.table.notes])

"""Flows and their steps, whichever layout they were written in."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from semhub.model.columns import ColumnFormat, Columns
from semhub.model.documents import Database, Format
from semhub.model.errors import ConfigError, FaultsError
from semhub.model.hooks import HookRef

Options = Mapping[str, Any]


class StepKind(StrEnum):
    INGESTION = "ingestion"
    MAPPING = "mapping"
    MATCHING = "matching"
    MERGING = "merging"
    MASTERING = "mastering"
    """Matching and merging in one step."""
    CUSTOM = "custom"

    @property
    def matches(self) -> bool:
        return self in (StepKind.MATCHING, StepKind.MASTERING)

    @property
    def merges(self) -> bool:
        return self in (StepKind.MERGING, StepKind.MASTERING)


class SourceFormat(StrEnum):
    JSON = "json"
    XML = "xml"
    CSV = "csv"
    TABLE = "table"
    """Any file of rows or records."""
    TURTLE = "turtle"
    TEXT = "text"
    BINARY = "binary"


class Provenance(StrEnum):
    OFF = "off"
    COARSE = "coarse"
    FINE = "fine"


@dataclass(frozen=True, slots=True)
class Field:
    """A column that an ingestion step expects."""

    header: str
    name: str
    """Its key in the staged document."""
    format: ColumnFormat = field(default_factory=ColumnFormat)
    expected: bool = True
    """Whether a file that lacks it deserves a warning."""
    keeps_invalid: bool = False
    """Whether a value that is not of the datatype stays as it is, in place of rejecting its row."""


@dataclass(frozen=True, slots=True)
class Ingestion:
    path: str
    format: SourceFormat
    source: str
    columns: Columns = field(default_factory=Columns)
    fields: tuple[Field, ...] = ()
    snapshot: bool = False
    uri_prefix: str = ""
    uri_replacements: tuple[tuple[str, str], ...] = ()

    @property
    def is_keyed(self) -> bool:
        """Whether rows are staged under their source and id, as `load` keys them, and not by their file."""
        return self.format is SourceFormat.TABLE or bool(self.columns.named)

    @property
    def reads_rows(self) -> bool:
        return self.is_keyed or self.format is SourceFormat.CSV


@dataclass(frozen=True, slots=True)
class Interceptor:
    hook: HookRef
    before_main: bool
    variables: Options


@dataclass(frozen=True, slots=True)
class CustomHook:
    hook: HookRef
    run_before: bool
    parameters: Options


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    """Unique among the steps of its kind."""
    kind: StepKind
    definition: str
    file: str
    place: str
    """Where its flow has it, if it is inline."""
    layers: tuple[Options, ...]
    """The settings as written, weakest first."""
    options: Options
    """The layers resolved, in the spelling of a step file. Hooks are given these."""
    entity_type: str | None
    source_query: str
    source_limit: int | None
    source_database: Database
    target_database: Database
    target_format: Format
    collections: tuple[str, ...]
    keeps_collections: bool
    permissions: Mapping[str, tuple[str, ...]]
    """The capabilities of each role. They are kept with the documents, and not enforced."""
    headers: Options
    batch_size: int
    stop_on_error: bool
    only_this_job: bool
    skips_processed: bool
    writes_output: bool
    provenance: Provenance
    main: HookRef | None
    """The function of a step whose definition is the user's own."""
    accepts_batch: bool
    interceptors: tuple[Interceptor, ...]
    custom_hook: CustomHook | None
    ingestion: Ingestion | None

    @property
    def title(self) -> str:
        """Its name as written, which inline steps of different flows may share."""
        return str(self.options["name"])

    @property
    def id(self) -> str:
        return f"{self.name}-{self.kind}"

    @property
    def has_hooks(self) -> bool:
        return bool(self.main or self.interceptors or self.custom_hook)

    @contextmanager
    def placing_faults(self) -> Iterator[None]:
        """The readers of a step's settings count places from the step, and a flow's file holds several."""
        try:
            yield
        except ConfigError as error:
            for fault in error.faults if isinstance(error, FaultsError) else [error]:
                if self.place and fault.file == self.file:
                    fault.place = f"{self.place}.{fault.place}".rstrip(".")
            raise


@dataclass(frozen=True, slots=True)
class Flow:
    name: str
    file: str
    steps: Mapping[int, Step]
    """By number, in order."""
    description: str = ""

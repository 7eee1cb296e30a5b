"""A step's layers of settings to one typed step."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from semhub.model.columns import ColumnFormat, Columns, DateOrder, Layout
from semhub.model.documents import Database, Format
from semhub.model.errors import Faults, suggest
from semhub.model.flows import (
    CustomHook,
    Field,
    Ingestion,
    Interceptor,
    Options,
    Provenance,
    SourceFormat,
    Step,
    StepKind,
)
from semhub.model.hooks import HookRef
from semhub.paths.datatypes import DATATYPES
from semhub.paths.parsing import dump_json
from semhub.project.mappings import read_permissions
from semhub.project.models import type_name
from semhub.project.sections import Section
from semhub.project.spelling import open_options

DEFAULT_BATCH_SIZE = 100
BUILT_IN = {
    StepKind.INGESTION: "default-ingestion",
    StepKind.MAPPING: "entity-services-mapping",
    StepKind.MATCHING: "default-matching",
    StepKind.MERGING: "default-merging",
    StepKind.MASTERING: "default-mastering",
}
_OLDER_KEYS = {"inputFileType": "sourceFormat", "outputFormat": "targetFormat"}
_FORMAT_NAMES = {
    **dict.fromkeys(("tsv", "delimited text"), "csv"),
    **dict.fromkeys(("xlsx", "parquet"), "table"),
    **dict.fromkeys(("jsonl", "ndjson"), "json"),
    **dict.fromkeys(("ttl", "rdf"), "turtle"),
}
_COLUMN_KEYS = ("idColumn", "sourceColumn", "updatedColumn", "deletedColumn")
_REPLACEMENT = re.compile(r"\s*(.+?)\s*,\s*'([^']*)'\s*(?:,|$)")


def flattened(written: Options) -> dict[str, Any]:
    """Settings in the spelling of a step file, without those that are unset."""
    found = dict(written)
    for nest in ("options", "fileLocations"):
        if isinstance(inner := found.get(nest), dict):
            del found[nest]
            found |= {key: value for key, value in inner.items() if key != "name" and value is not None}
    for older, key in _OLDER_KEYS.items():
        if value := found.pop(older, None):
            found.setdefault(key, value)
    counts = ("batchSize", "threadCount")
    return {k: v for k, v in found.items() if v not in (None, "", {}) and not (k in counts and v in (0, "0"))}


def with_options(step: Step, *stronger: Options) -> Step:
    """The step as it runs with these run-time options."""
    layers = [flattened(options) for options in stronger if options]
    if not layers:
        return step
    return replace(read_step([*step.layers, *layers], step.file, step.place), name=step.name)


def read_step(layers: Sequence[Options], file: str, place: str = "") -> Step:
    """Keys replace whole, but for the collections, which add up and replace only the definition's."""
    options = {key: value for layer in layers for key, value in layer.items()}
    step = Section(options, file, place, Faults())
    step.require("name", "stepDefinitionType")
    name = step.text("name")
    kind = step.choice("stepDefinitionType", of=StepKind, default=StepKind.CUSTOM)
    ingests, masters = kind is StepKind.INGESTION, kind.matches or kind.merges
    target = step.text("targetEntityType", "targetEntity")
    entity_type = type_name(target) if target else None
    collections = [
        collection
        for layer in (layers[1:] if any("collections" in layer for layer in layers[1:]) else layers)
        for key in ("collections", "additionalCollections")
        if not isinstance(layer.get(key), dict)  # Those of Smart Mastering's options, which are no targets.
        for collection in replace(step, data=layer).texts(key)
    ]
    if "collections" not in options and not masters:
        collections += [name, *([entity_type] if entity_type and not ingests else [])]
    ingestion = _ingestion(step) if ingests else None
    natural = ingestion.format if ingestion and ingestion.format.name in Format.__members__ else Format.JSON
    usual_provenance = Provenance.COARSE if ingests else Provenance.OFF
    module = step.text("modulePath")
    built_in = not module or module.startswith("/data-hub/")
    if kind is StepKind.CUSTOM and built_in:
        module, built_in = f"/custom-modules/custom/{step.text('stepDefinitionName', 'name')}/main.py", False
    result = Step(
        name=name,
        kind=kind,
        definition=step.text("stepDefinitionName", default=BUILT_IN.get(kind, name)),
        file=file,
        place=place,
        layers=tuple(layers),
        options=options,
        entity_type=entity_type,
        source_query=_source_query(step),
        source_limit=step.count("sourceQueryLimit") or None,
        source_database=_database(step, "sourceDatabase", Database.FINAL if masters else Database.STAGING),
        target_database=_database(step, "targetDatabase", Database.STAGING if ingests else Database.FINAL),
        target_format=step.choice("targetFormat", of=Format, default=Format(natural)),
        collections=tuple(dict.fromkeys(collections)),
        keeps_collections=step.flag("targetCollectionsAdditivity"),
        permissions=read_permissions(step),
        headers=step.section("headers").data,
        batch_size=step.count("batchSize", minimum=1) or DEFAULT_BATCH_SIZE,
        stop_on_error=step.flag("stopOnError"),
        only_this_job=step.flag("constrainSourceQueryToJob"),
        skips_processed=step.flag("excludeAlreadyProcessed"),
        writes_output=step.flag("writeStepOutput", default=True) and not step.flag("noWrite"),
        provenance=step.choice("provenanceGranularityLevel", of=Provenance, default=usual_provenance),
        main=None if built_in else HookRef(module, "main"),
        accepts_batch=step.flag("acceptsBatch"),
        interceptors=tuple(map(_interceptor, [*step.sections("interceptors"), *step.sections("processors")])),
        custom_hook=_custom_hook(step.section("customHook")),
        ingestion=ingestion,
    )
    step.faults.raise_any()
    return result


def _database(step: Section, key: str, default: Database) -> Database:
    """Projects rename their databases, but keep the word that tells them apart."""
    name = step.text(key, default=default).lower()
    if found := [database for database in Database if database in name]:
        return found[0]
    fix = "Use data-hub-STAGING or data-hub-FINAL."
    step.fault(key, f"{step.text(key)!r} is neither staging nor final", fix)
    return default


def _source_query(step: Section) -> str:
    if not (query := step.text("sourceQuery")) and (names := step.texts("sourceCollection")):
        return f"cts.collectionQuery({dump_json(names)})"
    return query


def _interceptor(section: Section) -> Interceptor:
    section.require("path")
    moments = ("beforeMain", "beforeContentPersisted")
    if (when := section.text("when", default=moments[1])) not in moments:
        section.fault("when", f"an interceptor cannot run {when!r}", suggest(when, moments))
    return Interceptor(
        HookRef(section.text("path"), "main"), when == moments[0], section.section("vars").data
    )


def _custom_hook(section: Section) -> CustomHook | None:
    if not (module := section.text("module")):
        return None
    parameters: Options = {}
    with section.faults.gathering():  # They may be an object, or the text of one.
        parameters = open_options(section.data.get("parameters") or {}, section.file).data
    return CustomHook(HookRef(module, "main"), section.flag("runBefore"), parameters)


def _ingestion(step: Section) -> Ingestion:
    word = step.text("sourceFormat", default="json")
    named = replace(step, data={"sourceFormat": _FORMAT_NAMES.get(word.lower(), word)})
    format_ = named.choice("sourceFormat", of=SourceFormat, default=SourceFormat.JSON)
    usual = _column_format(step)
    columns = Columns(
        id=step.text("idColumn") or None,
        source=step.text("sourceColumn") or None,
        updated=step.text("updatedColumn") or None,
        deleted=step.text("deletedColumn") or None,
        date_order=usual.date_order,
        decimal_mark=usual.decimal_mark,
        layout=Layout(
            str(step.data.get("separator", "")) or None,
            step.text("encoding") or None,
            step.count("headerLine", minimum=1),
            step.text("sheet") or None,
        ),
    )
    listed = step.section("columns")
    fields = []
    for header in listed.data:
        column = listed.section(header)
        column.allow("name", "datatype", "dateOrder", "decimalMark", "keepInvalid")
        name, lenient = column.text("name", default=header), column.flag("keepInvalid")
        fields.append(Field(header, name, _column_format(column), keeps_invalid=lenient))
    for key in step.data:
        if key not in _COLUMN_KEYS and key.lower().replace("_", "") in map(str.lower, _COLUMN_KEYS):
            step.fault(key, f"there is no setting {key!r}", suggest(key, _COLUMN_KEYS))
    sources = step.section("headers").sections("sources", shorthand="name")
    source = step.text("sourceName") or (sources[0].text("name") if sources else "") or step.text("name")
    prefix = step.text("outputURIPrefix")
    replacements = () if prefix else _replacements(step)
    return Ingestion(
        step.text("inputFilePath"),
        format_,
        source,
        columns,
        tuple(fields),
        step.flag("snapshot"),
        prefix,
        replacements,
    )


def _column_format(section: Section) -> ColumnFormat:
    if (datatype := section.text("datatype", default="string")) not in DATATYPES:
        section.fault("datatype", f"there is no datatype {datatype!r}", suggest(datatype, DATATYPES))
    if (mark := section.text("decimalMark")) not in ("", ".", ","):
        section.fault("decimalMark", f"{mark!r} is no decimal mark", "Use a point or a comma.")
    order = section.choice("dateOrder", of=DateOrder, default=DateOrder.DAY_FIRST)
    return ColumnFormat(datatype, order if "dateOrder" in section else None, mark or None)


def _replacements(step: Section) -> tuple[tuple[str, str], ...]:
    key = "outputURIReplacement"
    pairs = tuple(_REPLACEMENT.findall(text := step.text(key)))
    if _REPLACEMENT.sub("", text):
        step.fault(key, f"{text!r} is not a list of pairs", "Write each as pattern,'replacement'.")
    for pattern, replacement in pairs:
        try:
            if any(int(n) > re.compile(pattern).groups for n in ["0", *re.findall(r"\$(\d)", replacement)]):
                step.fault(key, f"{replacement!r} names a group that {pattern!r} lacks", "Add the group.")
        except re.error as error:
            step.fault(key, f"{pattern!r} is no regular expression: {error}", "Correct it.")
    return pairs

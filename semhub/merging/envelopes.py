"""Takes members' envelopes apart, and puts the merged one together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lxml import etree

from semhub.merging.entries import Entry, by_name, from_node, from_xml, to_json, to_xml
from semhub.model.documents import Document, Format
from semhub.paths.nodes import ES, SM, Node, envelope_part, root
from semhub.paths.parsing import dump_json, dump_xml
from semhub.paths.triples import Triple

MERGED_DIRECTORY = "/com.marklogic.smart-mastering/merged/"

_OF_A_MERGE = ("id", "merges", "merge-options")
_SOURCE_NAMES = ("name", "datahubSourceName")


def merged_uri(entity_id: str, format_: Format) -> str:
    return f"{MERGED_DIRECTORY}{entity_id}.{format_}"


@dataclass(frozen=True, slots=True)
class Envelope:
    """A record's envelope. A record without one is all instance."""

    document: Document
    root: Node
    headers: Entry
    instance: Entry
    wrappers: tuple[str, ...]
    """The names that lead from the instance to the entry whose children are the properties."""

    @classmethod
    def read(cls, document: Document, type_name: str | None) -> Envelope:
        top = root(document)
        headers = envelope_part(top, "headers")
        node = envelope_part(top, "instance") if top.child("envelope") else top
        instance = from_node(node)._replace(name="instance") if node else Entry("instance")
        return cls(
            document,
            top,
            from_node(headers) if headers else Entry("headers"),
            instance,
            _wrappers(instance, type_name),
        )

    @property
    def source_names(self) -> tuple[str, ...]:
        """Every name that weights may know the record by, its envelope's first."""
        listed = self.headers.all("sources")
        holders = [self.headers, *listed, *(inner for entry in listed for inner in entry.all("source"))]
        names = [entry.text for entry in listed if entry.children is None]
        names += [
            entry.text
            for holder in holders
            for entry in holder.children or ()
            if entry.name in _SOURCE_NAMES and (holder is not self.headers or entry.name != "name")
        ]
        return tuple(dict.fromkeys(name for name in (*names, self.document.source) if name))


def is_info(entry: Entry) -> bool:
    return entry.name == "info" and bool(entry.child("title") or entry.child("version"))


def _wrappers(instance: Entry, type_name: str | None) -> tuple[str, ...]:
    children = [child for child in instance.children or () if not is_info(child)]
    structured = [child for child in children if child.children is not None and not child.listed]
    titles = [title.text for info in instance.all("info") for title in info.all("title")]
    for child in children:
        # An empty wrapper can only be told from an empty property by its name.
        empty = not child.text.strip()
        if (child.name == type_name and (child.children or empty)) or (empty and child.name in titles):
            return (child.name,)
    # In a raw record, a lone object among scalars is a property like them, and wraps nothing.
    described = len(children) < len(instance.children or ())
    if len(structured) != 1 or (len(children) > 1 and (type_name or not described)):
        return ()
    chain = [structured[0]]
    while chain[0].name == "MDM" and len(chain) < 3 and len(below := chain[-1].children or ()) == 1:
        if below[0].children is None:
            break
        chain.append(below[0])
    return tuple(entry.name for entry in chain)


def format_of(envelopes: Iterable[Envelope]) -> Format:
    """JSON can hold whatever XML does, so it serves members of both kinds."""
    return Format.XML if all(e.document.format is Format.XML for e in envelopes) else Format.JSON


def union(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    distinct: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        distinct.setdefault((entry.name, entry.namespace, entry.key), entry)
    return tuple(entry for named in by_name(distinct.values()).values() for entry in named)


def fused(entries: Sequence[Entry]) -> Entry:
    """One object with the children of them all."""
    return entries[0]._replace(value=None, children=union(c for e in entries for c in e.children or ()))


def merged_headers(envelopes: Sequence[Envelope], format_: Format) -> Entry:
    """Each distinct value of each member's headers."""
    kept = [
        entry
        for envelope in envelopes
        for entry in envelope.headers.children or ()
        if entry.name not in _OF_A_MERGE or (format_ is Format.XML and entry.namespace != SM)
    ]
    lists = [entry for entry in kept if (entry.name, entry.namespace) == ("sources", SM)]
    others = [entry for entry in kept if (entry.name, entry.namespace) != ("sources", SM)]
    if lists and format_ is Format.XML:
        others.insert(0, fused(lists))
    else:
        others += [s._replace(name="sources", namespace="") for e in lists for s in e.children or ()]
    return Entry(
        "headers", None, union(e._replace(listed=True) if e.name == "sources" else e for e in others)
    )


def write_envelope(
    entity_id: str,
    uris: Iterable[str],
    headers: Entry,
    triples: Sequence[Triple],
    instance: Entry,
    format_: Format,
) -> str:
    members = sorted(set(uris))
    if format_ is Format.JSON:
        own = {"id": entity_id, "merges": [{"document-uri": uri} for uri in members]}
        envelope = {
            "headers": own | to_json(headers),
            "triples": [triple.as_json() for triple in triples],
            "instance": to_json(instance),
        }
        return dump_json({"envelope": envelope})
    merges = Entry("merges", None, tuple(Entry("document-uri", uri, namespace=SM) for uri in members))
    parts = {
        "headers": (
            Entry("id", entity_id, namespace=SM),
            merges._replace(namespace=SM),
            *(headers.children or ()),
        ),
        "triples": tuple(from_xml(triple.as_element()) for triple in triples),
        "instance": instance.children or (),
    }
    element = etree.Element(etree.QName(ES, "envelope"), nsmap={"es": ES, "sm": SM})
    for name, children in parts.items():
        to_xml(Entry(name, None, children, namespace=ES), element)
    return dump_xml(element)

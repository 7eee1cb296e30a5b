"""A small lending library: views from a template over plain documents, and triples beside them."""

import json

from semhub.hub.documents.documents import DocumentAccess, DocumentEdit
from semhub.hub.documents.graphs import Graphs
from semhub.hub.documents.template_files import TemplateFiles
from semhub.model.documents import Format


def _row(view, **columns):
    listed = [
        {"name": name, "scalarType": type_, "val": name, "nullable": True} for name, type_ in columns.items()
    ]
    return {"context": f"/{view}", "rows": [{"schemaName": "library", "viewName": view, "columns": listed}]}


TEMPLATES = {
    "/tde/book.json": json.dumps({"template": _row("book", id="int", title="string", price="double")}),
    "/tde/loan.json": json.dumps(
        {"template": _row("loan", id="int", bookId="int", reader="string", due="date")}
    ),
}


def _book(number, title, price, tags, collection):
    author = {"subject": f"/books/{number}", "predicate": "/wrote", "object": f"/people/{tags[0]}"}
    book = {"id": number, "title": title, "price": price, "tags": tags}
    content = json.dumps({"book": book, "facts": [{"triple": author}]})
    return DocumentEdit(f"/books/{number}.json", content, collections=[collection])


def _loan(number, book, reader, due):
    content = (
        f"<loan><id>{number}</id><bookId>{book}</bookId><reader>{reader}</reader><due>{due}</due></loan>"
    )
    return DocumentEdit(f"/loans/{number}.xml", content, Format.XML)


DOCUMENTS = [
    _book(1, "Salt Roads", 12.5, ["ines", "travel"], "shelf"),
    _book(2, "Night Trains", 8.0, ["omar", "travel"], "shelf"),
    _book(3, "Small Engines", None, ["omar"], "cellar"),
    _loan(10, 1, "Ada", "2031-03-01"),
    _loan(11, 1, "Bo", "2031-02-01"),
    _loan(12, 2, "Ada", "2031-04-01"),
]

PEOPLE = b"""
@prefix p: <http://example.org/people#> .
</people/ines> p:name "Ines" ; p:born 1961 .
</people/omar> p:name "Omar" ; p:born 1975 ; p:motto "Avanti"@it .
"""


def stock(hub):
    TemplateFiles.of(hub).write_templates(TEMPLATES)
    DocumentAccess.of(hub).write_documents(DOCUMENTS)
    Graphs.of(hub).write_graph("/people", PEOPLE)

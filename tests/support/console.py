"""A visitor without a browser: it follows links, and fills in and sends the forms that pages offer."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx2
import lxml.html

from tests.support.server import serving


class Page:
    def __init__(self, visitor, response):
        self.visitor, self.response, self.status = visitor, response, response.status_code
        self.tree = lxml.html.document_fromstring(response.text)
        for template in self.tree.xpath("//template"):
            template.drop_tree()
        self.text = " ".join(self.tree.text_content().split())

    def forms(self, action=""):
        return [form for form in self.tree.xpath("//form[@method='post']") if action in form.action]

    def texts(self, xpath):
        return [" ".join(node.text_content().split()) for node in self.tree.xpath(xpath)]

    def send(self, action, /, where=None, **changes):
        """Sends the first form to `action` whose fields have the values in `where`. None leaves a field out."""
        for form in self.forms(action):
            fields = {}
            for name, value in form.form_values():
                fields.setdefault(name, []).append(value or "")
            if all(fields.get(name) == [value] for name, value in (where or {}).items()):
                sent = {name: value for name, value in (fields | changes).items() if value is not None}
                return self.visitor.post(form.action, sent)
        raise AssertionError(f"{self.response.url} offers no such form to {action}")


class Visitor:
    def __init__(self, address, secret):
        self.client = httpx2.Client(
            base_url=address, timeout=60, follow_redirects=True, headers={"Accept": "text/html"}
        )
        self.token = self.post("/sign-in", {"secret": secret}).tree.xpath("//input[@name='token']/@value")[0]

    def open(self, path, **query):
        return Page(self, self.client.get(path, params=query or None))

    def post(self, path, fields, **options):
        return Page(self, self.client.post(path, data=fields, **options))

    def crawl(self, *starts):
        """Every kind of page that links lead to: one for each shape of address."""
        waiting, shapes = ["/", *starts], set()
        for address in waiting:
            yield (page := self.open(address))
            for link in page.tree.xpath("//a/@href[starts-with(., '/')]"):
                parts = urlsplit(link)
                shape = (re.sub(r"^/entities/E\d+", "E", parts.path), *sorted(parse_qs(parts.query))[:1])
                if shape not in shapes:
                    shapes.add(shape)
                    waiting.append(link)


@contextmanager
def console(hub):
    """Yields a function that signs a new user in."""
    visitors = []

    def visit(role="admin", pii=True):
        visitors.append(Visitor(address, hub.add_user(f"{role}{len(visitors)}", role, pii=pii)))
        return visitors[-1]

    with serving(hub) as address:
        try:
            yield visit
        finally:
            for visitor in visitors:
                visitor.client.close()

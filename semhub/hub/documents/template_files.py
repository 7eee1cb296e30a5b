"""Templates by URI, as clients write them to the schemas database. They are the files of the project's `tde/`."""

from collections.abc import Collection, Mapping

from semhub.hub.configuration.artifacts import Kind, canonical
from semhub.hub.configuration.saving import Saving
from semhub.model.documents import Document, Format

TEMPLATE_COLLECTION = "http://marklogic.com/xdmp/tde"


class TemplateFiles(Saving):
    def read_templates(self, uris: Collection[str]) -> dict[str, Document]:
        files = self.workspace.project.files
        texts = {uri: files[_file(uri)] for uri in uris if _file(uri) in files}
        return {
            uri: Document(
                uri, text, Format.XML if text.lstrip().startswith("<") else Format.JSON, [TEMPLATE_COLLECTION]
            )
            for uri, text in texts.items()
        }

    def write_templates(self, templates: Mapping[str, str | None]) -> set[str]:
        """Writes them, or with None deletes them, if the project is then sound. Gives the URIs that are new."""
        new = templates.keys() - self.read_templates(templates).keys()
        self.save({_file(uri): text for uri, text in templates.items()})
        return new


def _file(uri: str) -> str:
    return canonical(Kind.TEMPLATE, uri).removeprefix("/")

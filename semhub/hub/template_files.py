"""Templates by URI, as clients write them to the schemas database. They are the files of the project's `tde/`."""

from collections.abc import Collection, Mapping

from semhub.hub.session import Session
from semhub.model.access import Role
from semhub.model.documents import Document, Format
from semhub.model.errors import InputError
from semhub.project.files import FOLDERS
from semhub.project.project import Project
from semhub.project.resources import inside

TEMPLATE_COLLECTION = "http://marklogic.com/xdmp/tde"
_FOLDER = "tde"


class TemplateFiles(Session):
    def read_templates(self, uris: Collection[str]) -> dict[str, Document]:
        files = self.workspace.served.files
        texts = {uri: files[_file(uri)] for uri in uris if _file(uri) in files}
        return {
            uri: Document(
                uri, text, Format.XML if text.lstrip().startswith("<") else Format.JSON, [TEMPLATE_COLLECTION]
            )
            for uri, text in texts.items()
        }

    def write_templates(self, templates: Mapping[str, str | None]) -> set[str]:
        """Writes them, or with None deletes them, if the project is then sound. Gives the URIs that are new."""
        self.principal.require(Role.DEVELOPER)
        folder = self.workspace.folder
        overlay = {self._writable(uri): text for uri, text in templates.items()}
        with self.workspace.exclusive():
            Project.read(folder, overlay)
            new = {uri for uri in templates if not (folder / _file(uri)).exists()}
            for file, text in overlay.items():
                self._save(file, text)
        with self.drafting("write templates", Role.DEVELOPER) as draft:
            draft.commit()
        return new

    def _writable(self, uri: str) -> str:
        file, endings = _file(uri), FOLDERS[_FOLDER]
        is_plain = all(part and not part.startswith(".") for part in file.split("/"))
        if not (is_plain and file.lower().endswith(endings) and inside(self.workspace.folder, file)):
            fix = f"Use a path such as /tde/orders.json, which ends in {', '.join(endings)}."
            raise InputError(f"{uri!r} cannot name a template", fix)
        return file

    def _save(self, file: str, text: str | None) -> None:
        path = self.workspace.folder / file
        try:
            if text is None:
                path.unlink(missing_ok=True)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            # Readers watch the folder, and must never find half a file.
            unfinished = path.with_suffix(".new")
            unfinished.write_text(text, encoding="utf-8")
            unfinished.replace(path)
        except OSError as error:
            raise InputError(f"it cannot be written: {error.strerror}", "Choose another URI.", file) from None


def _file(uri: str) -> str:
    return f"{_FOLDER}/{uri.removeprefix('/').removeprefix(f'{_FOLDER}/')}"

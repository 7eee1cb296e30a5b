"""Reads the configuration, and shows what an unsaved mapping or triple merge would give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from semhub.hub.configuration.artifacts import Artifact, Kind
from semhub.hub.configuration.guards import edited_project
from semhub.hub.configuration.hooks import Hook, hooks_in
from semhub.hub.configuration.mappings import mapping_home
from semhub.hub.configuration.options import SIDES, Side
from semhub.hub.configuration.samples import Samples
from semhub.hub.configuration.saving import Saving
from semhub.hub.configuration.texts import Content, as_object
from semhub.hub.configuration.trials import in_order, trial_merge
from semhub.hub.documents.lookup import read_final
from semhub.hub.references import locate_live
from semhub.model.access import Role, not_cleared
from semhub.model.documents import Database, Document, Documents
from semhub.model.errors import InputError, NotFoundError, suggest
from semhub.paths.triples import embedded_triples
from semhub.project.mappings import read_mapping
from semhub.project.readings import mapping_of
from semhub.project.spelling import Spelling, is_xml
from semhub.project.steps import flattened
from semhub.store.shelves import DOCUMENTS

if TYPE_CHECKING:
    from semhub.mapping.preview import EntityPreview


class Configuration(Saving):
    """Any role may read the configuration. Changing it, or trying a change, takes a developer."""

    def artifacts(self, kind: Kind) -> list[Artifact]:
        return self.editor().artifacts(kind)

    def artifact(self, kind: Kind, name: str, spelling: Spelling | None = None) -> Artifact:
        """As it was saved or, for named options, in any spelling."""
        found = self.editor().artifact(kind, name)
        if spelling is None or kind not in SIDES or (spelling is Spelling.XML and is_xml(found.text)):
            return found
        side = SIDES[kind]
        return replace(found, text=side.write(side.read(found.text, {}, found.file, False), spelling))

    def active_options(
        self, side: Side[Any], entity_type: str, spelling: Spelling = Spelling.STEP, step: str | None = None
    ) -> str | None:
        """What the type is matched or merged by. None if it is not matched."""
        name = self.entity_type_named(entity_type)
        mastering = self.workspace.project.mastering(name)
        if side.kind is Kind.MERGE_OPTIONS:
            return side.write(mastering.merging, spelling)
        if step and step not in mastering.matching:
            raise NotFoundError(f"{name} has no matching step {step!r}", suggest(step, mastering.matching))
        options = mastering.matching.get(step or next(iter(mastering.matching), ""))
        return side.write(options, spelling) if options else None

    def hooks(self) -> list[Hook]:
        self.principal.require(Role.DEVELOPER)
        return list(hooks_in(self.workspace.folder))

    def preview_triples(
        self,
        ids: Sequence[str],
        edits: Mapping[str, str | None] | None = None,
        entity_type: str | None = None,
    ) -> list[str]:
        """The triples that the merge of these records and entities would carry, as N-Triples with no final dot."""
        project = edited_project(self, edits or {})
        found = [locate_live(self.workspace, reference, entity_type) for reference in ids]
        keys = list(dict.fromkeys(key for one in found for key in one.records))
        if len(keys) < 2 or len({one.entity_type for one in found}) > 1:
            raise InputError("a merge takes two records of one type", "Name two, or an entity that has two.")
        name = found[0].entity_type
        if self.hides(name):
            raise not_cleared(f"{name}'s triples may hold personal data")
        golden = trial_merge(self, project, name, in_order(self, name, keys), str(found[0].entity_id))
        return embedded_triples(golden)["triple"].to_list()

    def staged_uris(self, collection: str | None = None, limit: int = 20) -> list[str]:
        """Some staged documents to try a mapping on."""
        self.principal.require(Role.DEVELOPER)
        self.require_clearance("staging documents")
        return self.workspace.service(Samples).uris(collection, limit)

    def preview_mapping(self, step: Content, uri: str) -> tuple[EntityPreview, ...]:
        """What each expression gives on a staged document. `step` is a step's id, or a step that is not saved."""
        from semhub.mapping.preview import preview

        self.principal.require(Role.DEVELOPER)
        self.require_clearance("staging documents")
        project = self.workspace.project
        if isinstance(step, str) and not step.lstrip().startswith("{"):
            spec = mapping_of(mapping_home(project, step).step, project)
        else:
            spec = read_mapping(
                flattened(as_object(step, "the step")), project.models, "the step", project.files
            )
        if not (document := self._document(uri)):
            raise NotFoundError(f"there is no document {uri}", "Run the step that ingests it.")
        with self.running_hooks():
            return preview(spec, project.models, project.resources, self._document, document)

    def _document(self, uri: str) -> Document | None:
        staged = Documents.from_columns(self.workspace.store.rows(DOCUMENTS[Database.STAGING], [uri]))
        return next(iter(staged), None) or read_final(self, [uri]).get(uri)

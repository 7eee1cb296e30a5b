"""A project folder, read into typed configuration."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from semhub.model.entity_types import Models
from semhub.model.errors import ConfigError, Faults, InputError, NotFoundError, suggest
from semhub.model.flows import Flow
from semhub.project.files import Files, Overlay, Watch, read_files
from semhub.project.fingerprints import Fingerprinter
from semhub.project.flows import read_flows
from semhub.project.mastering import MATCH_OPTIONS, Mastering, read_mastering
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources

if TYPE_CHECKING:
    from semhub.model.templates import Template


class Project:
    """Expressions, source queries and hooks are checked when a step is to run, and by `validate`."""

    def __init__(self, folder: Path, files: Files, watch: Watch, faults: Faults, overlay: Overlay) -> None:
        self.folder, self.files = folder, files
        self.resources = ProjectResources(folder, folder / MATCH_OPTIONS, overlay)
        self.models: Models = {}
        self.templates: tuple[Template, ...] = ()
        with faults.gathering():
            self.models = read_models(files.below("entities"))
        models_are_whole = not faults.found
        self.flows, self.steps = read_flows(files, faults)
        for step in self.steps.values() if models_are_whole else ():
            needs_model = not (step.main or step.ingestion)
            if needs_model and step.entity_type and step.entity_type not in self.models:
                if self.models and (step.kind.matches or step.kind.merges):
                    continue  # The readers of their options report it.
                problem = f"there is no entity type {step.entity_type!r}"
                fix = suggest(step.entity_type, self.models)
                faults.add(ConfigError(problem, fix, step.file, f"{step.place}.targetEntityType".lstrip(".")))
        self._mastering = read_mastering(self.steps.values(), files, self.models, faults)
        if templates := files.below("tde"):
            from semhub.project.templates import check_views, read_template

            for file, text in templates.items():
                with faults.gathering():
                    self.templates += (read_template(text.encode(), file),)
            with faults.gathering():
                check_views(self.templates)
        self._watch = watch
        self._digests: dict[tuple[str, str], str] = {}

    @classmethod
    def read(
        cls, folder: Path | str, overlay: Overlay | None = None, faults: Faults | None = None
    ) -> Project:
        """`overlay` stands in for files, or with None hides them, so that an edit can be tried unwritten.

        Every fault is raised at once or, with `faults`, added there while the sound parts are read.
        """
        folder, watch, found = Path(folder), Watch(), faults or Faults()
        project = cls(folder, read_files(folder, overlay or {}, watch, found), watch, found, overlay or {})
        if faults is None:
            found.raise_any()
        return project

    @classmethod
    def of(cls, folder: Path, files: Mapping[str, str]) -> Project:
        """From the `files` of an earlier reading. Only hooks and reference data come from the folder."""
        project = cls(folder, Files(files), Watch(), faults := Faults(), {})
        faults.raise_any()
        return project

    def is_current(self) -> bool:
        return not self._watch.sees_change()

    def flow(self, name: str | None = None) -> Flow:
        """By name, in any case. With no name, the only flow."""
        if name is None:
            if len(self.flows) == 1:
                return next(iter(self.flows.values()))
            if not self.flows:
                raise InputError("the project has no flow", "Write one in flows/, or use init.", self.folder)
            raise InputError("the project has several flows", f"Name some of: {', '.join(self.flows)}.")
        alike = [flow for flow in self.flows.values() if flow.name.lower() == name.lower()]
        if not alike:
            raise NotFoundError(f"there is no flow {name!r}", suggest(name, self.flows))
        return self.flows.get(name, alike[0])

    def mastering(self, entity_type: str) -> Mastering:
        return self._mastering.get(entity_type) or Mastering()

    def shape(self, entity_type: str) -> str:
        """A digest of all that decides which triples the type's records and entities give."""
        templates = [template for template in self.templates if template.gives_triples]
        model = self.models.get(entity_type)
        joined = [
            target.leaves().get(key.join_property)
            for key in (model.foreign_keys().values() if model else ())
            if (target := self.models.get(key.entity_type))
        ]
        return self._digest("shape", entity_type, model, joined, templates)

    def fingerprint(self, entity_type: str) -> str:
        """A digest of all that mastering the type reads."""
        return self._digest("mastering", entity_type, self.shape(entity_type), self.mastering(entity_type))

    def _digest(self, purpose: str, entity_type: str, *parts: object) -> str:
        if (purpose, entity_type) not in self._digests:
            self._digests[purpose, entity_type] = Fingerprinter(self.resources, self._watch).of(*parts)
        return self._digests[purpose, entity_type]

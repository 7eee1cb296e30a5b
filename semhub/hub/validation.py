"""Checks all of a project's configuration in one pass. It needs no store."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semhub.hub.flows.steps import query_of, user_code
from semhub.hub.statistics import absent_statistics
from semhub.mapping.mapper import Mapper
from semhub.matching.compile import compile_matcher
from semhub.matching.rules.review import review_rules
from semhub.merging.merger import Merger
from semhub.model.entity_types import UNTYPED, EntityType
from semhub.model.errors import ConfigError, Faults, InputError, SemhubError
from semhub.model.flows import Step, StepKind
from semhub.model.hooks import HookRef
from semhub.model.merge_options import MergeOptions, NamedProperty
from semhub.project.explorer import read_explorers
from semhub.project.files import Overlay
from semhub.project.mastering import MATCH_OPTIONS, MERGE_OPTIONS, named_options, unread_settings
from semhub.project.match_options.reader import read_match_options
from semhub.project.merge_options.reader import read_merge_options
from semhub.project.models import loose_keys
from semhub.project.project import Project
from semhub.project.readings import mapping_of
from semhub.project.resources import MissingHookError, ProjectResources
from semhub.views.extraction import Extractor


@dataclass(slots=True)
class Findings:
    summary: str = ""
    faults: list[SemhubError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Among them missing hooks and inputs, which stop only the steps that need them."""
    rules: list[str] = field(default_factory=list)
    """What is enough to reach each threshold."""


def validate(folder: Path, overlay: Overlay | None = None) -> Findings:
    if not folder.is_dir():
        raise InputError("there is no such project folder", "Name one with -p.", folder)
    faults = Faults()
    check = _Check(project := Project.read(folder, overlay, faults), faults)
    if not project.files and not faults.found:
        raise InputError("this folder holds no project", "Name one with -p, or make one with init.", folder)
    check.everything()
    counts = {
        "entity type": project.models,
        "flow": project.flows,
        "step": project.steps,
        "template": project.templates,
    }
    summary = ", ".join(f"{len(each)} {what}{'s' * (len(each) != 1)}" for what, each in counts.items())
    distinct = {str(fault): fault for fault in faults.found}
    return Findings(summary, list(distinct.values()), list(dict.fromkeys(check.warnings)), check.rules)


@dataclass(slots=True)
class _Forgiving:
    """Notes a missing hook and goes on, so that the faults behind it show too."""

    resources: ProjectResources
    missing: list[MissingHookError] = field(default_factory=list)

    def hook(self, ref: HookRef, parameters: str) -> Callable[..., Any]:
        try:
            return self.resources.hook(ref, parameters)
        except MissingHookError as error:
            if ref.name == "get_parameter_definitions":  # It is optional.
                raise
            self.missing.append(error)
            return lambda *_: None

    def functions(self, folder: str) -> Mapping[str, Callable[..., Any]]:
        return self.resources.functions(folder)

    def read(self, uri: str) -> bytes | None:
        return self.resources.read(uri)


def _idle_rules(options: MergeOptions, model: EntityType) -> list[str]:
    known = {name for definition in model.definitions.values() for name in definition.properties}
    return [
        f"{model.name} has no property {target.localname!r}, so the merge rule for {name} has no effect."
        for name, target in options.properties.items()
        if name in options.rules
        and isinstance(target, NamedProperty)
        and target.localname.rpartition(".")[2] not in known
    ]


class _Check:
    def __init__(self, project: Project, faults: Faults) -> None:
        self._project, self._faults = project, faults
        self.warnings: list[str] = []
        self.rules: list[str] = []
        self._resources = _Forgiving(project.resources)

    def everything(self) -> None:
        project = self._project
        for step in project.steps.values():
            self._step(step)
        for name in (*project.models, UNTYPED):
            self._mastering(name)
        self._named_options()
        with self._faults.gathering():
            Extractor(project.templates, project.models)
        with self._faults.gathering():
            read_explorers(project.folder, project.models)
        self.warnings += loose_keys(project.files.below("entities"), project.models)
        self.warnings += map(str, self._resources.missing)

    def _step(self, step: Step) -> None:
        project = self._project
        with self._faults.gathering(), step.placing_faults():
            query_of(step)
        if (step.kind.matches or step.kind.merges) and (unread := unread_settings(step)):
            problem = f"{step.title} has settings that mean nothing here: {', '.join(unread)}"
            self.warnings.append(str(ConfigError(problem, "They are ignored.", step.file, step.place)))
        for ref, parameters in user_code(step, project):
            with self._faults.gathering():
                self._resources.hook(ref, parameters)
        if step.ingestion and not (step.ingestion.path and (project.folder / step.ingestion.path).exists()):
            problem = f"the input {step.ingestion.path!r} of {step.name} does not exist"
            self.warnings.append(str(ConfigError(problem, "", step.file, step.place or "inputFilePath")))
        # A type that is unknown has been reported already.
        if step.kind is StepKind.MAPPING and not step.main and step.entity_type in (None, *project.models):
            with self._faults.gathering(), step.placing_faults():
                spec = mapping_of(step, project)
                self.warnings += spec.warnings
                Mapper(spec, project.models, self._resources, lambda uri: None)

    def _mastering(self, name: str) -> None:
        project = self._project
        mastering, model = project.mastering(name), project.models.get(name)
        for step, options in mastering.matching.items():
            with self._faults.gathering():
                compile_matcher(options, model, self._resources)
                self.warnings += map(str, filter(None, [absent_statistics(project, options)]))
                review = review_rules(options, model)
                self.rules += [f"{step}: {line}" for line in review.lines()]
                self.warnings += [f"{step}: {warning}" for warning in review.warnings]
        with self._faults.gathering():
            Merger(mastering.merging, model, self._resources)
        if model:
            self.warnings += _idle_rules(mastering.merging, model)
        self.warnings += [
            f"{name} has one set of merge options, those of {mastering.merging_step}; {step} has others."
            for step in mastering.overruled
        ]

    def _named_options(self) -> None:
        """Those that no step names. Thesauri and dictionaries may lie among them."""
        project = self._project
        matching = [
            each for name in (*project.models, UNTYPED) for each in project.mastering(name).matching.values()
        ]
        resources = {Path(uri).name for options in matching for uri in options.resource_uris()}
        for folder, key, read in (
            (MATCH_OPTIONS, "matchOptions", read_match_options),
            (MERGE_OPTIONS, "mergeOptions", read_merge_options),
        ):
            used = [step.options.get(key) for step in project.steps.values()]
            for name, file in named_options(project.files, folder).items():
                if name not in (*used, *project.models) and Path(file).name not in resources:
                    with self._faults.gathering():
                        read(project.files[file], project.models, file, False)

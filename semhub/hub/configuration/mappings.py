"""Where a mapping is written: in a step file, inline in flows, or partly in a file of `mappings/`."""

from dataclasses import dataclass

from semhub.hub.configuration.entries import MappingStep
from semhub.hub.configuration.options import holders_of
from semhub.hub.configuration.texts import JsonObject, as_object, text_of
from semhub.model.errors import NotFoundError, suggest
from semhub.model.flows import Step, StepKind
from semhub.project.mappings import mapping_file
from semhub.project.project import Project

_OF_A_MAPPING_FILE = (
    "targetEntityType",
    "namespaces",
    "expressionContext",
    "uriExpression",
    "properties",
    "relatedEntityMappings",
)


@dataclass(frozen=True, slots=True)
class MappingHome:
    project: Project
    step: Step

    @property
    def written(self) -> MappingStep:
        """All that it runs by, as one step file would hold it."""
        options = {key: value for key, value in self.step.options.items() if key != "mapping"}
        if (file := self._mapping_file) is None:
            return MappingStep(options)
        written = as_object(self.project.files[file], file)
        kept = {k: v for k, v in options.items() if k not in _OF_A_MAPPING_FILE or k == "targetEntityType"}
        return MappingStep(kept | {key: written[key] for key in _OF_A_MAPPING_FILE if written.get(key)})

    def texts_with(self, settings: JsonObject) -> dict[str, str]:
        """By file. Each setting that differs is written where it is read from, and the layout stays."""
        former, older = self.written.data, self._mapping_file
        wholes: dict[str, JsonObject] = {}

        def whole_of(file: str) -> JsonObject:
            return wholes.setdefault(file, as_object(self.project.files[file], file))

        for key in former | settings:
            if (value := settings.get(key)) == former.get(key):
                continue
            if older and key in _OF_A_MAPPING_FILE:
                holders = [whole_of(older)]
            else:
                holders = [_options_in(each, key) for each in holders_of(self.project, self.step, whole_of)]
            for holder in holders:
                if value is None:
                    holder.pop(key, None)
                else:
                    holder[key] = value
        return {file: text_of(whole, file, self.project.files[file]) for file, whole in wholes.items()}

    @property
    def _mapping_file(self) -> str | None:
        return mapping_file(self.step.options, self.step.file, self.project.files)


def mapping_steps(project: Project) -> dict[str, Step]:
    return {id_: step for id_, step in project.steps.items() if step.kind is StepKind.MAPPING}


def mapping_home(project: Project, step_id: str) -> MappingHome:
    steps = mapping_steps(project)
    if not (step := steps.get(step_id) or steps.get(f"{step_id}-{StepKind.MAPPING}")):
        raise NotFoundError(f"there is no mapping step {step_id!r}", suggest(step_id, steps))
    return MappingHome(project, step)


def _options_in(holder: JsonObject, key: str) -> JsonObject:
    """An inline step keeps most settings below `options`, which outrank those beside it."""
    options = holder.get("options")
    return options if isinstance(options, dict) and (key in options or key not in holder) else holder

"""Step definitions, step files and flows, with each step's settings put in their order of precedence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from semhub.model.errors import ConfigError, Faults, is_misspelt, suggest
from semhub.model.flows import Flow, Options, Step, StepKind
from semhub.project.files import Files
from semhub.project.sections import Section
from semhub.project.spelling import open_options
from semhub.project.steps import BUILT_IN, flattened, read_step

_BUILT_IN_NAMES = (*BUILT_IN.values(), "default-mapping")
_OF_A_DEFINITION = ("options", "fileLocations", "modulePath", "batchSize", "customHook", "interceptors")
_OF_A_FLOW = ("options", "batchSize", "stopOnError")


def read_flows(files: Files, faults: Faults) -> tuple[Mapping[str, Flow], Mapping[str, Step]]:
    """The flows by name, and by id all steps: those that flows list first, in their order."""
    reader = _Reader(faults)
    for section in reader.sections(files, "step-definitions"):
        key = section.text("type").lower(), section.text("name")
        reader.definitions[key] = flattened({k: v for k, v in section.data.items() if k in _OF_A_DEFINITION})
    for section in reader.sections(files, "steps"):
        reader.add_step_file(section)
    flows: dict[str, Flow] = {}
    for section in reader.sections(files, "flows"):
        flow = reader.flow(section)
        if (other := flows.setdefault(flow.name, flow)) is not flow:
            section.fault("name", f"{other.file} defines the flow {flow.name} too", "Rename one.")
    unlisted = {step.id: step for step in reader.step_files.values() if step}
    return flows, reader.listed | {id_: step for id_, step in unlisted.items() if id_ not in reader.listed}


@dataclass(slots=True)
class _Reader:
    faults: Faults
    definitions: dict[tuple[str, str], Options] = field(default_factory=dict)
    step_files: dict[str, Step | None] = field(default_factory=dict)
    """By id in lower case. None for a faulty one."""
    listed: dict[str, Step] = field(default_factory=dict)

    def sections(self, files: Files, folder: str) -> Iterator[Section]:
        opened = []
        for file, text in files.below(folder).items():
            with self.faults.gathering():
                opened.append(replace(open_options(text, file), faults=self.faults))
        return iter(opened)

    def add_step_file(self, section: Section) -> None:
        path = PurePosixPath(str(section.file))
        own = {"name": path.name.partition(".")[0], "stepDefinitionType": path.parent.name}
        own |= flattened(section.data)
        id_ = f"{own['name']}-{own['stepDefinitionType']}".lower()
        if other := self.step_files.get(id_):
            section.fault("name", f"{other.file} defines the step {other.id} too", "Rename one.")
        self.step_files[id_] = None
        with self.faults.gathering():
            self.step_files[id_] = read_step([self._definition(own, section), own], str(path))

    def flow(self, section: Section) -> Flow:
        file = str(section.file)
        name = section.text("name", default=PurePosixPath(file).name.partition(".")[0])
        shared = flattened({key: value for key, value in section.data.items() if key in _OF_A_FLOW})
        listed, steps = section.section("steps"), {}
        for number in listed.data:
            if not number.isdecimal() or len(number) > 9:
                listed.fault(number, f"{number!r} is not a step's number", "Number the steps from 1.")
                continue
            with self.faults.gathering():
                if step := self._step(listed.section(number), name, shared):
                    steps[int(number)] = step
        return Flow(name, file, dict(sorted(steps.items())), section.text("description"))

    def _step(self, entry: Section, flow: str, shared: Options) -> Step | None:
        if "stepId" not in entry or "stepDefinitionType" in entry:
            return self._inline(entry, flow, shared)
        if (id_ := entry.text("stepId").lower()) not in self.step_files:
            known = [step.id for step in self.step_files.values() if step]
            entry.fault("stepId", f"there is no step {entry.text('stepId')!r}", suggest(id_, known))
        if not (step := self.step_files.get(id_)):
            return None
        self.listed.setdefault(step.id, step)
        definition, own = step.layers
        return read_step([definition, shared, own, flattened(entry.rest("stepId"))], step.file)

    def _inline(self, entry: Section, flow: str, shared: Options) -> Step:
        own = flattened(entry.data)
        if str(own.get("stepDefinitionType")).lower() == StepKind.MAPPING:
            own.setdefault("attachSourceDocument", True)
        if own.get("outputURIPrefix") and own.get("outputURIReplacement"):
            entry.fault("", "it has both outputURIPrefix and outputURIReplacement", "Keep one.")
        step = read_step([self._definition(own, entry), shared, own], str(entry.file), entry.place)
        namesake = self.listed.get(step.id) or self.step_files.get(step.id.lower())
        if namesake and namesake.layers[-1] != own:
            step = replace(step, name=f"{flow}.{entry.place.rpartition('.')[2]}.{step.name}")
        self.listed.setdefault(step.id, step)
        return step

    def _definition(self, own: Options, section: Section) -> Options:
        kind, name = str(own.get("stepDefinitionType")).lower(), str(own.get("stepDefinitionName", ""))
        if (kind, name) in self.definitions or name in ("", *_BUILT_IN_NAMES) or "modulePath" in own:
            return self.definitions.get((kind, name), {})
        known = [*_BUILT_IN_NAMES, *(each for of, each in self.definitions if of == kind)]
        if kind != StepKind.CUSTOM and is_misspelt(name, known):
            problem, place = f"there is no {kind} step definition {name!r}", "stepDefinitionName"
            raise ConfigError(problem, suggest(name, known), section.file, section.place_of(place))
        # Its code is looked for where Data Hub puts it, so only a run of this step misses the definition.
        return {"modulePath": f"/custom-modules/{kind}/{name}/main.py"}

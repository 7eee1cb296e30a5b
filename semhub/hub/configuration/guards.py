"""What an edit may not do, though the project that it gives is sound."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from semhub.hub.configuration.artifacts import require_writable, stored_text, vocabulary_kind
from semhub.hub.flags import Flags
from semhub.hub.session import Session
from semhub.model.access import Role, not_cleared
from semhub.model.documents import Database
from semhub.model.entity_types import EntityType
from semhub.model.errors import ConfigError, Faults, InputError, LimitError, SemhubError
from semhub.model.flows import Step
from semhub.model.match_options import Field, Locator, MatchOptions
from semhub.model.merge_options import DocumentPath, MergeOptions
from semhub.project.files import MAX_FILE_BYTES
from semhub.project.project import Project
from semhub.project.resources import REFERENCE_DATA, inside
from semhub.project.source_queries import InCollections, parse_query

Reach = tuple[str, object]
"""In words and as a value: a piece of configuration through which a hidden value could be read or guessed."""
Hidden = Callable[[str], bool]

_HARMLESS = ("description", "batchSize", "stopOnError")


def edited_project(session: Session, edits: Mapping[str, str | None]) -> Project:
    """The project with these edits, if it is sound and the principal may make them."""
    session.principal.require(Role.DEVELOPER)
    workspace = session.workspace
    for file, text in edits.items():
        require_writable(workspace.folder, file)
        try:
            size = len((text or "").encode())
        except UnicodeError as error:
            raise InputError(f"this is not Unicode text: {error}", "Send it as UTF-8.", file) from error
        if size > MAX_FILE_BYTES:
            raise LimitError(f"it is larger than {MAX_FILE_BYTES >> 20} MB", "Keep data elsewhere.", file)
        texts = (text, stored_text(workspace.folder, file)) if file.startswith(REFERENCE_DATA) else ()
        if any(each is not None and vocabulary_kind(each) is None for each in texts):
            raise InputError("this is neither a thesaurus nor a dictionary", "Save only those here.", file)
    before, after = Project.read(workspace.folder, faults=Faults()), Project.read(workspace.folder, edits)
    _require_inputs_inside(before, after)
    if hidden := session.hidden:
        _require_flags_kept(hidden, after)
        _require_no_new_reach(hidden, before, after, edits)
    return after


def _all_steps(project: Project) -> list[Step]:
    """A flow can give a step other settings than its file does."""
    return [*project.steps.values(), *(s for flow in project.flows.values() for s in flow.steps.values())]


def _require_inputs_inside(before: Project, after: Project) -> None:
    granted = {step.ingestion.path for step in _all_steps(before) if step.ingestion}
    for step in _all_steps(after):
        if step.ingestion and step.ingestion.path and step.ingestion.path not in granted:
            path = inside(after.folder, step.ingestion.path)
            parts = path.relative_to(after.folder).parts if path else ()
            if not parts or any(part.startswith((".", "~")) for part in parts):
                problem = "a step that is saved this way can read only the project's own input"
                fix = "Name a file or folder such as input/crm, or edit the step on the server."
                raise ConfigError(problem, fix, step.file, "inputFilePath")


def _require_flags_kept(flags: Flags, after: Project) -> None:
    """A property that could be removed could be added again without its flag."""
    for name, model in ((name, model) for name, versions in flags.models.items() for model in versions):
        kept = _flagged(after.models[name]) if name in after.models else {}
        for path, shape in _flagged(model).items():
            if kept.get(path) != shape:
                raise not_cleared(f"{name}.{path} is personal data, and this would change or unflag it")


def _flagged(model: EntityType) -> dict[str, object]:
    return {
        path: [(p.datatype, p.many, p.foreign_key, p.name == model.root.primary_key) for p in chain]
        for path, chain in model.leaves().items()
        if any(step.pii for step in chain)
    }


def _require_no_new_reach(flags: Flags, before: Project, after: Project, files: Collection[str]) -> None:
    granted = [value for _, value in _reaches(before, flags)]
    for what, value in _reaches(after, flags):
        if value not in granted:
            raise not_cleared(f"{what} could copy or probe personal data")
    edited = {after.folder / file for file in files}
    for name in flags.models:
        for options in after.mastering(name).matching.values():
            for uri in options.resource_uris():
                if edited.intersection(after.resources.candidates(uri)):
                    raise not_cleared(f"{uri} could probe personal data, since {name} is matched by it")


def _reaches(project: Project, flags: Flags) -> Iterator[Reach]:
    for step in _all_steps(project):
        masters = step.kind.matches or step.kind.merges
        if not masters or step.has_hooks or step.source_database is Database.STAGING:
            settings = {key: value for key, value in step.options.items() if key not in _HARMLESS}
            yield f"the step {step.id}", settings
        elif not _selects_by_collection(step):
            yield f"the source query of {step.id}", (step.entity_type, step.source_query)
    yield from ((f"the template {t.file}", replace(t, file="")) for t in project.templates)
    yield from ((f"the mapping {file}", text) for file, text in project.files.below("mappings").items())
    for name, model in project.models.items():
        for path, key in model.foreign_keys().items():
            if flags.cover(key.entity_type, key.join_property):
                yield f"the foreign key {name}.{path}", (name, path, key)
    for name, (model, *_) in flags.models.items():
        mastering, hidden = project.mastering(name), partial(flags.cover, name)
        concepts = [c for d in project.models.get(name, model).definitions.values() for c in d.concepts]
        reaches: list[Reach] = [("a related concept", concept) for concept in concepts]
        reaches += _merge_reaches(mastering.merging, hidden)
        reaches += (
            reach for options in mastering.matching.values() for reach in _match_reaches(options, hidden)
        )
        yield from ((f"{what} of {name}", (name, value)) for what, value in reaches if value)


def _selects_by_collection(step: Step) -> bool:
    try:
        return isinstance(parse_query(step.source_query, step.file), InCollections | None)
    except SemhubError:
        return False


def _match_reaches(options: MatchOptions, hidden: Hidden) -> Iterator[Reach]:
    """Weights and thresholds stay free: they tell no more than which records already agree."""

    def reads_hidden(field: Field | None) -> bool:
        return field is None or field.locator is not Locator.PROPERTY or hidden(field.path)

    for ruleset in options.rulesets:
        for rule in ruleset.rules:
            if reads_hidden(rule.field):
                names = (*ruleset.exclusion_lists, *rule.exclusion_lists)
                excluded = [options.exclusion_lists.get(name, name) for name in names]
                yield f"a rule on {rule.field.name}", (rule, ruleset.fuzzy, excluded)
    yield from ((f"a veto on {v.field.name}", v) for v in options.vetoes if reads_hidden(v.field))
    yield from (("a placeholder", p) for p in options.placeholders if reads_hidden(p.field))
    yield from (("a hook", hook) for hook in options.hooks())
    yield from (("an action", threshold.hook) for threshold in options.linking.thresholds)
    yield "the filter query", options.filter_query
    yield "the learned model", options.learned


def _merge_reaches(options: MergeOptions, hidden: Hidden) -> Iterator[Reach]:
    yield "the timestamp path", options.timestamp
    yield "the triple merge", options.triple_merge
    yield from (("a collection hook", change.function) for change in options.events.values())
    for name, target in options.properties.items():
        if isinstance(target, DocumentPath) or hidden(target.localname):
            yield f"the merged property {name}", (name, target)
    governed = [(group.properties, group.settings) for group in options.groups]
    governed += [((name,), settings) for name, settings in options.rules.items()]
    for names, settings in [*governed, (("every property",), options.default)]:
        said = options.filled(settings)
        if hook := options.hook_of(settings):
            yield f"the custom merge of {', '.join(names)}", (names, hook, said.parameters)
        if any(map(hidden, names)) and (said.value_priority or len(names) > 1):
            yield f"the ranking of {', '.join(names)}", (names, said.value_priority, said.rank_by)

"""Learns the learned types again, from their records and what stewards have decided."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semhub.durable import replacing
from semhub.hub.configuration.editor import Edits
from semhub.hub.configuration.options import MATCHING
from semhub.hub.configuration.previews import Preview, preview_of
from semhub.hub.configuration.saving import Saving
from semhub.hub.outcome import Outcome
from semhub.hub.statistics import absent_statistics
from semhub.model.access import Role
from semhub.model.errors import InputError, SemhubError
from semhub.model.match_options import MatchOptions
from semhub.project.project import Project

if TYPE_CHECKING:
    from semhub.hub.setup.lessons import Lesson


@dataclass(frozen=True, slots=True)
class Retrained:
    notes: tuple[str, ...]
    """What each type was learned from."""
    files: tuple[str, ...]
    """The options that changed, or that would."""
    outcome: Outcome
    preview: Preview | None = None


class Retraining(Saving):
    def retrain(self, entity_type: str | None = None, *, preview: bool = False) -> Retrained:
        """Learns one type, or all the learned ones, and masters them again. A preview writes nothing."""
        from semhub.hub.setup.lessons import learned_model

        self.principal.require(Role.DEVELOPER)
        self.require_clearance("a learned model")
        project, only = self.workspace.latest, entity_type and self.entity_type_named(entity_type)
        edits, statistics, notes = Edits(), dict[str, bytes](), []
        for name, step, former in learned_steps(project):
            if only in (None, name):
                if not len((lesson := self.lesson(name)).about):
                    fix = "Put the project's input files where its steps look for them, or load some."
                    raise InputError(f"there is no {name} record to learn from", fix)
                model = learned_model(name, lesson, former, self.progress)
                edits = self.editor(edits).options(MATCHING, name, MATCHING.as_step(model.options), step)
                statistics |= model.statistics
                notes += [f"{name}: {model.options.learned and model.options.learned.description}"]
        if not edits:
            fix = "Rules are edited by hand, and `semhub preview` shows the effect."
            raise InputError(f"{only or 'the project'} has no learned model", fix)
        if preview:
            edited = Project.read(project.folder, {**edits, **statistics})
            with self.drafting("preview", Role.DEVELOPER, project=edited) as draft:
                found = preview_of(self, edited, draft.plan())
            files = tuple(file for file, text in edits.items() if text != project.files[file])
            return Retrained(tuple(notes), files, found.outcome, found)
        self.keep_statistics(statistics)
        saved = self.save(edits, reason="retrain")
        return Retrained(tuple(notes), saved.files, saved.outcome)

    def lesson(self, entity_type: str) -> Lesson:
        from semhub.hub.setup.lessons import lesson_of

        self.require_clearance("a learned model")
        with self.drafting("learn", Role.DEVELOPER) as draft:
            return lesson_of(draft, draft.project.models[entity_type])

    def keep_statistics(self, files: Mapping[str, bytes]) -> None:
        """Earlier ones stay, for options that come back from version control."""
        for file, content in files.items():
            with replacing(self.workspace.folder / file) as stream:
                stream.write(content)

    def recover_statistics(self) -> None:
        """A clone gets them back from its input files, if those give just the same. If not, a write says what to do."""
        with suppress(SemhubError):
            project = self.workspace.latest
            for name, _, options in learned_steps(project):
                if absent_statistics(project, options):
                    from semhub.hub.setup.lessons import measured_again

                    if len((lesson := self.lesson(name)).about) and (
                        found := measured_again(options, lesson)
                    ):
                        self.keep_statistics(found.statistics)


def learned_steps(project: Project) -> Iterator[tuple[str, str, MatchOptions]]:
    """The type, name and options of each matching step that has a learned model."""
    for name in project.models:
        for step, options in project.mastering(name).matching.items():
            if options.learned:
                yield name, step, options

"""A learned model's value frequencies. They are users' data, so a clone of the project lacks them."""

from __future__ import annotations

from hashlib import blake2b
from typing import TYPE_CHECKING

from semhub.hub.folders import DATA_FOLDER, STATISTICS
from semhub.model.errors import ConfigError
from semhub.model.match_options import MatchOptions
from semhub.project.project import Project

if TYPE_CHECKING:
    from semhub.matching.learned.statistics import Statistics

_FOLDER = f"{DATA_FOLDER}/{STATISTICS}/"


def statistics_file(entity_type: str, statistics: Statistics) -> str:
    """Named by its content, so that options name just the frequencies that they were learned with."""
    content = "".join(name + statistics[name].frame.write_csv() for name in sorted(statistics))
    return f"{_FOLDER}{entity_type}-{blake2b(content.encode(), digest_size=6).hexdigest()}.arrow"


def absent_statistics(project: Project, options: MatchOptions) -> ConfigError | None:
    """Matching without them would give other entities than the project gives elsewhere."""
    file = options.learned and options.learned.statistics
    if not file or not file.startswith(_FOLDER) or file in project.resources.unsaved:
        return None
    if (project.folder / file).is_file():
        return None
    fix = (
        "Copy it from where the model was learned, or run `semhub retrain` with the project's input files in "
        'place. To match without frequencies, remove "statistics" from the match options.'
    )
    return ConfigError(
        f"this file, which has the value frequencies of {options.entity_type}, is absent", fix, file
    )

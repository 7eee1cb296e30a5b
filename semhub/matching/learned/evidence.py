"""What one field added to a pair's score, in words."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned.grading import Grades, levels_of_grades
from semhub.matching.learned.points import BANDS, Bands, PointsTable
from semhub.model.learned import LEVELS, OVERLAPS, Band, Context, LearnedField
from semhub.model.linking import Evidence, Outcome


def field_evidence(
    field: LearnedField,
    values: pl.Series,
    grades: Grades,
    rarity: NDArray[np.float32],
    banded: Mapping[str, Bands],
) -> Evidence:
    """`values` holds the two of one pair, and the arrays describe that pair."""
    left, right = ((value,) if value else () for value in values)
    if banded[field.name][0] == len(BANDS):
        return Evidence(field.name, (field.property,), Outcome.UNKNOWN, 0, "a value is missing", left, right)

    def points(rarity: NDArray[np.float32], *contexts: Context) -> float:
        return float(PointsTable(replace(field, contexts=contexts)).points(grades, rarity, banded)[0])

    level = LEVELS[field.role][levels_of_grades(field.role)[grades[0]]]
    reason = (
        f"{level.removeprefix('overlap-')}% or more alike" if level in OVERLAPS else level.replace("-", " ")
    )
    if not left or not right:
        reason += " in another field"
    final, unlimited = points(rarity, *field.contexts), points(rarity)
    if final != unlimited:
        context = min(field.contexts, key=lambda context: abs(points(rarity, context) - final))
        state = "the same" if context.band is Band.SAME else context.band
        subject = f"{context.field} and {context.also} are" if context.also else f"{context.field} is"
        reason += f", which is less news since {subject} {state}"
    elif abs(added := final - points(rarity * 0)) >= 1:
        reason += f", and the value is {'rare' if added > 0 else 'common'}"
    outcome = Outcome.DIFFERS if BANDS[banded[field.name][0]] is Band.DIFFERENT else Outcome.AGREES
    return Evidence(field.name, (field.property,), outcome, final, reason, left, right)

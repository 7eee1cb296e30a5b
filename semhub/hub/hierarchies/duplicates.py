"""The duplicate check, which proposes the inputs of a hierarchy plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.hierarchies import folders
from semhub.hub.hierarchies.inputs import known
from semhub.hub.hierarchies.plans import require_visible_names
from semhub.hub.session import Session
from semhub.model.access import Role, not_cleared
from semhub.model.errors import InputError
from semhub.store.shelves import shelves_of

if TYPE_CHECKING:
    from semhub.hierarchy.duplicates import Proposal
    from semhub.hub.hierarchies.survey import Survey


class DuplicateCheck(Session):
    def check_duplicates(
        self,
        keys: Mapping[str, Sequence[str]] | None = None,
        *,
        trust: Sequence[str] = (),
        out: str | PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> Proposal:
        """Proposes duplicate keys and root pairs.

        `keys` lists each type's key properties, with `a+b` for a key of several. For a type that has none,
        each pair that its match options send to review gets a key. Masters come from the sources in `trust`.
        """
        from semhub.hierarchy.duplicates import propose
        from semhub.hub.hierarchies.survey import survey_of

        require_visible_names(self)
        with self.drafting("duplicate check", Role.STEWARD) as draft:
            survey = survey_of(draft)
            given = {
                known(name, draft.project.models, "entity type"): own for name, own in (keys or {}).items()
            }
            found = [self._property_keys(survey, name, key) for name, own in given.items() for key in own]
            found += [
                self._review_keys(survey, name)
                for name in draft.project.models
                if not given.get(name) and draft.project.mastering(name).matching
            ]
            if not found:
                raise InputError(
                    "no type has match options", "Name key properties, as in --key account=tax_id."
                )
            sources = [known(name, survey.entities["source"].unique().to_list(), "source") for name in trust]
            proposal = propose(survey.holdings(), pl.concat(found), sources)
        if out is not None:
            folders.write_proposal(proposal, Path(out), overwrite)
        return proposal

    def _property_keys(self, survey: Survey, name: str, key: str) -> pl.DataFrame:
        from semhub.hierarchy.duplicates import keys_of

        model = survey.project.models[name]
        columns = [
            known(part.strip(), model.root.properties, f"property of {name}") for part in key.split("+")
        ]
        if any(self.hides(name, column) for column in columns):
            raise not_cleared(f"{key} is personal data")
        return keys_of(survey.column_cells(name, list(dict.fromkeys(columns))), columns)

    def _review_keys(self, survey: Survey, name: str) -> pl.DataFrame:
        ids = survey.entities.select("entity_id", "id")
        tasks = self.workspace.store.rows(shelves_of(name).reviews).select("left_id", "right_id")
        pairs = tasks.join(ids, left_on="left_id", right_on="entity_id").join(
            ids, left_on="right_id", right_on="entity_id"
        )
        both = pairs.select(id=pl.concat_list("id", "id_right").list.sort())
        return both.with_columns(key="match " + pl.col("id").list.join(" ~ ")).explode("id").drop_nulls()

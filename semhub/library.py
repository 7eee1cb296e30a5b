"""The hub as Python programs get it: every use case, and the commands that draw on more than one layer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from semhub.hub import hub

if TYPE_CHECKING:
    from semhub.hub.entities.explanations import EntityExplanation, PairExplanation


class Hub(hub.Hub):
    """Open one with `Hub.open`. It may be shared between threads; only one process can have a project open."""

    def graphql(
        self, text: str, variables: Mapping[str, Any] | None = None, operation: str | None = None
    ) -> dict[str, Any]:
        """The `data` and any `errors` that the server would answer with."""
        from semhub.server.graphql.schema import answer

        return answer(self, text, variables, operation)

    def explain(
        self, id: str, other: str | None = None, entity_type: str | None = None
    ) -> EntityExplanation | PairExplanation:
        """How each value of an entity won or, for two ids, what each rule makes of them."""
        return self.explain_pair(id, other, entity_type) if other else self.explain_entity(id, entity_type)

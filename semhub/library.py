"""The hub as Python programs and hooks get it."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self

from semhub.hub.operations.restoring import restore
from semhub.hub.session import hook_session, owner
from semhub.hub.use_cases import UseCases
from semhub.hub.workspace import Workspace
from semhub.model.access import Role
from semhub.model.errors import ConfigError, SemhubError, StoreError
from semhub.model.progress import Progress, silent

_WORTH_CACHING = 50_000


class Hub(UseCases):
    """Open one with `Hub.open`. It may be shared between threads; only one process can have a project open."""

    @classmethod
    def open(cls, folder: str | PathLike[str] = ".", progress: Progress = silent) -> Self:
        hub = cls(Workspace(Path(folder)), owner(), progress)
        try:
            hub.recover()
        except BaseException:
            hub.close()
            raise
        return hub

    restore = staticmethod(restore)

    def close(self) -> None:
        """After a large job, this caches the views, so that the next process answers at once."""
        try:
            if self.workspace.changed_entities >= _WORTH_CACHING:
                self.progress("Caching views", 0, None)
                with suppress(SemhubError):
                    self.views.extract_entities()
        finally:
            self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self.workspace.changed_entities = 0
        self.close()

    def graphql(
        self, text: str, variables: Mapping[str, Any] | None = None, operation: str | None = None
    ) -> dict[str, Any]:
        """The `data` and any `errors` that the server would answer with."""
        from semhub.server.graphql.schema import answer

        return answer(self, text, variables, operation)

    def recover(self) -> None:
        """Any write masters the types that a killed job left half written. If a hook is missing, a later one will."""
        self.recover_statistics()
        if not self.workspace.activation.is_settled:
            with (
                suppress(ConfigError, StoreError),
                self.drafting("recover", Role.ADMIN, project=self.workspace.active) as draft,
            ):
                draft.commit()
        with suppress(SemhubError):  # The next `erase` says what is in its way.
            self.finish_erasure()


def current() -> Hub:
    """The hub that is running the calling hook. A hook may read it, and a custom action may also write."""
    return Hub.of(hook_session())

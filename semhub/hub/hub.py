"""The hub: every use case, wired to one open project."""

import getpass
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Self

from semhub.hub.configuration import Configuration
from semhub.hub.configuration.previews import Previews
from semhub.hub.entities.entities import Entities
from semhub.hub.entities.explanations import Explanations
from semhub.hub.entities.history import History
from semhub.hub.entities.matches import Matching
from semhub.hub.flows.background import BackgroundRuns
from semhub.hub.hierarchies import Hierarchies
from semhub.hub.loading import Loading
from semhub.hub.operations import Operations
from semhub.hub.operations.restoring import restore
from semhub.hub.querying.export import Export
from semhub.hub.querying.rejects import Rejects
from semhub.hub.setup.adding import Adding
from semhub.hub.stewardship.review_files import ReviewFiles
from semhub.hub.stewardship.stewardship import Stewardship
from semhub.hub.users.users import Users
from semhub.hub.verification import Verification
from semhub.hub.workspace import Workspace
from semhub.model.access import Principal, Role
from semhub.model.errors import ConfigError, SemhubError, StoreError
from semhub.model.progress import Progress, silent

_WORTH_CACHING = 50_000


def owner() -> Principal:
    """Whoever can open the project's folder can read all of it, so has every right."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        name = "owner"
    return Principal(name, Role.ADMIN, cleared=True)


class Hub(
    Operations,
    Configuration,
    Adding,
    BackgroundRuns,
    Rejects,
    Loading,
    Export,
    Hierarchies,
    ReviewFiles,
    Entities,
    History,
    Matching,
    Explanations,
    Stewardship,
    Previews,
    Verification,
    Users,
):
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

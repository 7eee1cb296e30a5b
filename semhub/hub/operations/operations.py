"""The use cases of whoever runs a hub."""

import shutil
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from semhub.hub.operations import archive
from semhub.hub.operations.erasure import Erased, begin_erasure, finish_erasure, is_unfinished
from semhub.hub.querying.queries import checkpoints
from semhub.hub.restored_files import kept_files
from semhub.hub.session import Session
from semhub.hub.workspace import Workspace
from semhub.model.access import Role
from semhub.model.errors import InputError
from semhub.store.dump import write_checkpoint


@dataclass(frozen=True, slots=True)
class Usage:
    entity_ids: int
    store_bytes: int
    free_bytes: int


def _whole_store_lock(_: Workspace) -> threading.Lock:
    """Backups and erasures take turns, since a backup holds on to the files that an erasure removes."""
    return threading.Lock()


class Operations(Session):
    def backup(self, file: str | PathLike[str]) -> archive.Backup:
        """Writes the data, users and configuration as of one commit. Writers wait only while it starts."""
        self.principal.require(Role.ADMIN)
        self.require_clearance("a backup")
        workspace, file = self.workspace, Path(file)
        if file.resolve().is_relative_to(workspace.data):
            raise InputError("that folder holds the store", "Write the backup elsewhere.", file)
        if file.is_dir() or (file.exists() and file.stat().st_size and not archive.is_backup(file)):
            raise InputError("this exists, and is not a backup", "Name a new file.", file)

        def counted(lines: bytes) -> bytes:
            self.progress("Writing the backup", 0, None)
            return lines

        with workspace.service(_whole_store_lock), ExitStack() as stack:
            with workspace.exclusive():
                checkpoint = stack.enter_context(workspace.service(checkpoints).current())
                files = {
                    name: (workspace.folder / name).read_bytes() for name in kept_files(workspace.folder)
                }
            backup = archive.Backup(checkpoint.commit, datetime.now(UTC))
            zipped = stack.enter_context(archive.writing(file, backup))
            for name, content in files.items():
                zipped.writestr(name, content)
            with zipped.open(archive.QUADS, "w", force_zip64=True) as quads:
                write_checkpoint(checkpoint.folder, quads, counted)
        return backup

    def erase(self, *ids: str, entity_type: str | None = None, reason: str = "") -> Erased:
        """Removes records, and their values from history and from every file of the hub.

        It copies the store, and other writers wait meanwhile, so name many records in one call.
        """
        self.principal.require(Role.ADMIN)
        with self.workspace.service(_whole_store_lock):
            finish_erasure(self)
            erased = begin_erasure(self, ids, entity_type and self.entity_type_named(entity_type), reason)
            finish_erasure(self)
        return erased

    def finish_erasure(self) -> None:
        """Completes one that was interrupted, if any."""
        if is_unfinished(self.workspace):
            with self.workspace.service(_whole_store_lock):
                finish_erasure(self)

    def usage(self) -> Usage:
        store = self.workspace.store
        return Usage(
            store.issued_ids, store.handle.bytes_on_disk(), shutil.disk_usage(self.workspace.data).free
        )

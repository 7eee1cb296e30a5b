"""Which entity held a record at any commit."""

from collections.abc import Sequence

from semhub.hub.entities.history import History, Version
from semhub.hub.session import Session
from semhub.store.lookups import Lookups


class Past:
    """The versions of every id that followed one of some records, and of the ids that those led to."""

    def __init__(self, session: Session, entity_type: str, keys: Sequence[str], entity_id: str) -> None:
        history = History.of(session)
        lookups = Lookups(session.workspace.store, entity_type)
        self.versions: dict[str, list[Version]] = {}
        unread, seen = {entity_id, *lookups.anchored_ids(keys)}, set(keys)
        while unread:
            next_id = unread.pop()
            self.versions[next_id] = versions = history.history(next_id)
            members = {key for version in versions for key in version.members} - seen
            seen |= members
            unread.update(lookups.anchored_ids(members), filter(None, (v.other_id for v in versions)))
            unread -= self.versions.keys()

    def last_inputs(self, entity_id: str) -> list[tuple[str, ...]]:
        """The entity's records, as they were grouped before the last merge that is still in it."""
        versions = self.versions[entity_id]
        members = versions[-1].members
        for version in reversed(versions):
            groups: dict[str, list[str]] = {}
            for key in members:
                earlier = self.holder(key, version.commit.number - 1)
                groups.setdefault(earlier.entity_id if earlier else key, []).append(key)
            if len(groups) > 1:
                return [tuple(keys) for keys in groups.values()]
        return [(key,) for key in members]

    def last_members(self, entity_id: str) -> tuple[str, ...]:
        """The records that a former id had when it was last live."""
        return next(version.members for version in reversed(self.versions[entity_id]) if version.members)

    def holder(self, key: str, commit: int) -> Version | None:
        """The entity that held the record after this commit, as it was then."""
        for versions in self.versions.values():
            version = next((v for v in reversed(versions) if v.commit.number <= commit), None)
            if version and key in version.members:
                return version
        return None

"""Lists, marks and dismisses notifications."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from semhub.hub.documents.lookup import read_final
from semhub.hub.documents.notifications import Notification, Notifications
from semhub.hub.mastering.tasks import reviewed_pair
from semhub.hub.session import Session
from semhub.hub.stewardship.reviews import Reviews
from semhub.model.access import Role
from semhub.model.decisions import NotSame
from semhub.model.errors import NotFoundError
from semhub.paths.nodes import instance_node, root


@dataclass(frozen=True, slots=True)
class NotificationPage:
    total: int
    unread: int
    notifications: Sequence[Notification]


class Notifying(Session):
    def notifications(self, offset: int = 0, limit: int | None = 10) -> NotificationPage:
        with self.workspace.store.gate.reading():
            found = Notifications.current(self.workspace)
            return NotificationPage(len(found), found.unread, found.page(offset, limit))

    def extractions(self, uris: Sequence[str], properties: Mapping[str, str]) -> dict[str, dict[str, str]]:
        """For each document, the first value of the property that each label names. An absent one is empty."""
        found = {}
        for uri, document in read_final(self, uris).items() if properties else ():
            nodes = list(instance_node(root(document)).descendants())
            found[uri] = {
                label: next((node.text.strip() for node in nodes if node.name == name), "")
                for label, name in properties.items()
            }
        return found

    def mark_notifications(self, uris: Sequence[str], *, read: bool) -> None:
        Reviews.of(self).mark_read(self._tasks_of(uris), read)

    def dismiss_notifications(self, uris: Sequence[str]) -> None:
        """They stay away until one of their records changes."""
        with self.drafting("dismiss", Role.STEWARD) as draft:
            for task in self._tasks_of(uris):
                name, left, right = reviewed_pair(task)
                draft.decide([NotSame(name, (left,), (right,), lapses=True)], task)
            draft.commit(atomic=True)

    def _tasks_of(self, uris: Sequence[str]) -> list[str]:
        with self.workspace.store.gate.reading():
            found = Notifications.current(self.workspace).at(uris)
        for uri in set(uris).difference(notification.uri for notification in found):
            raise NotFoundError(
                f"there is no notification {uri}", "It may have been settled; list them again."
            )
        return [task for notification in found for task in notification.review_ids]

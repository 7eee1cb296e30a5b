"""Drives a hub of suppliers the way the scenarios speak: records are `source/id`, entities sets of those."""

from semhub import Hub
from tests.support.suppliers import write_project


class Scenario:
    def __init__(self, folder, **project):
        self.folder = write_project(folder, **project)
        self.hub = Hub.open(folder)

    def reopen(self):
        self.hub.close()
        self.hub = Hub.open(self.folder)

    def load(self, records, entity="Supplier"):
        """`records` maps keys to values. The value `at` is the source time."""
        rows = [
            dict(zip(("source", "id"), key.split("/"), strict=True)) | values
            for key, values in records.items()
        ]
        timed = {"updated": "at"} if any("at" in row for row in rows) else {}
        return self.hub.upsert(entity, rows, id="id", source="source", **timed)

    def id_of(self, key):
        return self.hub.entity(key).id

    def values(self, key):
        return self.hub.entity(key).values

    def crosswalk(self, entity="Supplier"):
        query = "SELECT source || '/' || source_id, entity_id FROM semhub.crosswalk WHERE entity_type = ?"
        return dict(self.hub.sql(query, [entity]).rows())

    def groups(self):
        homes = self.crosswalk()
        return sorted(sorted(key for key in homes if homes[key] == home) for home in set(homes.values()))

    def tasks(self):
        return sorted((review.left, review.right) for review in self.hub.reviews().reviews)

    def state(self):
        """All that must not depend on order or batching: everything but the ids."""
        reviews = sorted(
            (r.left, r.right, r.score, r.reason, r.ambiguous) for r in self.hub.reviews().reviews
        )
        return [(group, self.values(group[0])) for group in self.groups()], reviews

    def check(self):
        """What must hold after every step."""
        assert self.hub.verify() == []
        homes = self.crosswalk()
        assert all(homes[left] != homes[right] for left, right in self.tasks())
        origins = self.hub.sql(
            "SELECT entity_id, source, source_id FROM semhub.lineage WHERE entity_type = 'Supplier'"
        )
        for entity_id, source, source_id in origins.rows():
            assert source == "steward" or homes[f"{source}/{source_id}"] == entity_id

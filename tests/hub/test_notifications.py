"""Notifications follow the commits, and are then what a hub that has just been opened would list."""

import random

import pytest

from semhub.hub.named_options.notifying import Notifying
from tests.support.scenario import Scenario

NAMES = ("Acme", "Birch", "Cedar", "Dune")


@pytest.mark.parametrize("seed", range(2))
def test_followed_notifications_equal_those_read_afresh(tmp_path, seed):
    chance, scenario, sizes = random.Random(seed), Scenario(tmp_path), set()

    def some_records(count):
        return {f"erp/{chance.randrange(14)}": {"name": chance.choice(NAMES)} for _ in range(count)}

    def steps(hub, listed):
        yield lambda: scenario.load(some_records(3))
        yield lambda: hub.delete(chance.choice(sorted(scenario.crosswalk())))
        for uri in [each.uri for each in listed[:1]]:
            yield lambda uri=uri: Notifying.of(hub).mark_notifications([uri], read=True)
            yield lambda uri=uri: Notifying.of(hub).dismiss_notifications([uri])

    scenario.load(some_records(12))
    for _ in range(3):
        for _ in range(4):
            listed = Notifying.of(scenario.hub).notifications(limit=None).notifications
            chance.choice(list(steps(scenario.hub, listed)))()
        followed = Notifying.of(scenario.hub).notifications(limit=None)
        assert Notifying.of(scenario.hub).notifications(1, 2).notifications == followed.notifications[1:3]
        sizes |= {len(each.review_ids) for each in followed.notifications}
        scenario.reopen()
        assert Notifying.of(scenario.hub).notifications(limit=None) == followed
    scenario.hub.close()
    assert max(sizes) > 1

from concurrent.futures import ThreadPoolExecutor

ALDER = {"name": "Alder", "phone": "200"}


def test_a_preview_has_the_record_that_a_merge_draws_in_unless_it_may_not_wait_for_a_write(scenario):
    scenario.load({"erp/1": ALDER | {"tax": "T1"}, "erp/2": ALDER | {"tax": "T2"}, "web/1": ALDER})
    hub, pair = scenario.hub, ("erp/1", "erp/2")
    with hub.workspace.exclusive(), ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(hub.merge_preview, *pair, wait=False).result(10).members == pair
    previews = [hub.merge_preview(*pair, wait=wait).members for wait in (True, False)]
    (merged,) = hub.merge(*pair).entity_ids
    assert previews == [hub.entity(merged).members] * 2
    assert "web/1" in previews[0]

"""What each page of the console costs in a large hub, beside a small hub and beside the bare SQL."""

import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import orjson
from starlette.routing import Route
from starlette.testclient import TestClient

from benchmarks.hubs import people_hub
from benchmarks.projects import ENTITY
from benchmarks.timing import Row, report, seconds, sized
from semhub import Hub
from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import Selection, Window
from semhub.hub.stewardship.reviews import Review
from semhub.server.app import create_app
from semhub.server.console.routes import routes

SMALL_ROWS = 10_000
REPEAT = 15
WORD, FACET, SOURCE = "smith", "gender", "crm"
AFTER_A_DECISION = ("The overview", "A list of entities", "The review queue")

Timer = Callable[[], float]


class Console:
    """An admin's console on a hub that has something to show on every page."""

    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        headers = {"Authorization": f"Bearer {hub.add_user('benchmark', 'admin', pii=True)}"}
        self._client = TestClient(create_app(hub), headers=headers)
        merged = Browsing.of(hub).browse(Selection(ENTITY, merged=True), window=Window(200)).entities
        one, other, *_ = (entity.id for entity in merged if len(entity.members) == 3)
        last = Browsing.of(hub).browse(ENTITY, window=Window(1, from_end=True)).cursors[0]
        hub.pin(one, FACET, "unknown")
        plan = hub.plan_hierarchy({"top_level_matches": [{"masterid": one, "non_masterid": other}]})
        self._simple_reviews = _between_single_records(hub)
        typed = f"type={ENTITY}"
        self.pages = {
            "Signing in": "/sign-in",
            "The overview": "/",
            "The rejects": "/rejects",
            "A list of entities": "/explore",
            "The last page of that list": f"/explore?before={last}",
            "A source's merged entities": f"/explore?source={SOURCE}&merged=yes",
            "A sorted list": "/explore?sort=last_name",
            "An entity": f"/entities/{one}",
            "Finding an id": f"/find?q={one}",
            "A comparison": f"/compare?id={one}&id={other}",
            "The review queue": "/reviews",
            "A review of two records": f"/reviews?id={next(self._simple_reviews).id}",
            "The queue, filtered": f"/reviews?{typed}&ambiguous=no&max=8&at=60",
            "The decisions": "/decisions",
            "The hierarchy plans": "/hierarchies",
            "A new plan": "/hierarchies/new",
            "A plan": f"/hierarchies/{plan.id}",
            "The query page": "/query",
            "The models": "/models",
            "A model": f"/models/{ENTITY}",
            "A property": f"/models/{ENTITY}/property?entry={FACET}",
            "The mappings": "/mappings",
            "A mapping": "/mappings/people-mapping",
            "The match options": "/matching",
            "A ruleset": f"/matching/ruleset?{typed}&entry=street",
            "A threshold": f"/matching/threshold?{typed}&entry=same",
            "The merge options": "/merging",
            "A merge strategy": f"/merging/strategy?{typed}&entry=newest",
            "A merge rule": f"/merging/rule?{typed}",
            "A merge group": f"/merging/group?{typed}",
            "The flows": "/flows",
            "A job": f"/jobs/{hub.jobs(1)[0]['jobId']}",
            "A file": f"/file?kind=model&name={ENTITY}",
        }

    def fetch(self, address: str) -> float:
        return seconds(lambda: self._client.get(address).raise_for_status())

    def fetch_after_a_decision(self, address: str) -> float:
        """A decision changes entities and the queue, which the page must first catch up with."""
        self.hub.decide(next(self._simple_reviews).verdict(same=True))
        return self.fetch(address)


def _between_single_records(hub: Hub) -> Iterator[Review]:
    """Deciding these changes as much in a hub of any size."""
    for review in hub.reviews(ambiguous=False, limit=1_000).reviews:
        sides = hub.entities([review.left_id, review.right_id]).values()
        if [len(entity.members) for entity in sides] == [1, 1]:
            yield review


@contextmanager
def console_of(project: Path) -> Iterator[Console]:
    with Hub.open(project) as hub:
        yield Console(hub)


def in_turns(*timers: Timer) -> list[float]:
    """The median of each, after a first run. They take turns, so that a busy spell slows all alike."""
    rounds = [[timer() for timer in timers] for _ in range(REPEAT + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def require_every_page(addresses: Sequence[str]) -> None:
    paths = [address.partition("?")[0] for address in addresses]
    for route in routes:
        is_page = isinstance(route, Route) and "GET" in (route.methods or ())
        assert not is_page or any(map(route.path_regex.match, paths)), f"{route.path} is not measured"


def pages(large: Console, small: Console, rows: int) -> Iterator[Row]:
    require_every_page(list(large.pages.values()))
    measured = [(name, name, Console.fetch) for name in large.pages]
    measured += [
        (f"{name} after a decision", name, Console.fetch_after_a_decision) for name in AFTER_A_DECISION
    ]
    for what, name, fetch in measured:
        own, floor = in_turns(*(partial(fetch, each, each.pages[name]) for each in (large, small)))
        yield Row(f"{what}, among {rows:,} records", own, f"The same among {SMALL_ROWS:,}", floor, target=2)


def searches(console: Console) -> Iterator[Row]:
    hub = console.hub
    columns = ", ".join(hub.workspace.project.models[ENTITY].root.properties)
    found = f"FROM {ENTITY} WHERE contains(lower(strip_accents(concat_ws(' ', {columns}))), '{WORD}')"

    def beside(what: str, address: str, *queries: str) -> Row:
        bare = partial(seconds, lambda: [hub.sql(text) for text in queries])
        own, floor = in_turns(partial(console.fetch, address), bare)
        return Row(what, own, "Its bare SQL", floor, target=2)

    def facet(rows: str) -> str:
        return f"SELECT {FACET}, count(*) {rows} GROUP BY 1 ORDER BY 2 DESC LIMIT 10"

    search = [f"SELECT * {found} ORDER BY _entity_id LIMIT 50", f"SELECT count(*) {found}"]
    yield beside("A search", f"/explore?q={WORD}", *search)
    explorer = {"objects": {ENTITY: {"facet_fields": [FACET]}}}
    (hub.workspace.folder / "source_explorer.json").write_bytes(orjson.dumps(explorer))
    yield beside(
        "A list with a facet", "/explore", f"SELECT * FROM {ENTITY} LIMIT 50", facet(f"FROM {ENTITY}")
    )
    yield beside("A search with a facet", f"/explore?q={WORD}", *search, facet(found))


def main() -> None:
    arguments = sized(__doc__, 1_000_000).parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        console_of(people_hub(SMALL_ROWS, arguments.seed).copy(Path(scratch, "small"))) as small,
        console_of(people_hub(arguments.rows, arguments.seed).copy(Path(scratch, "large"))) as large,
    ):
        report([*pages(large, small, arguments.rows), *searches(large)])


if __name__ == "__main__":
    main()

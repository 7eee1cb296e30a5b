"""What the console's pages cost in a large hub, beside a small hub and beside the bare SQL."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import orjson
from starlette.testclient import TestClient

from benchmarks.hubs import people_hub
from benchmarks.projects import ENTITY
from benchmarks.timing import Row, report, seconds
from semhub import Hub
from semhub.server.app import create_app

SMALL_ROWS = 10_000
REPEAT = 15
WORD, FACET = "smith", "gender"
_MERGED = "SELECT min(entity_id) FROM (SELECT entity_id FROM semhub.crosswalk GROUP BY 1 HAVING count(*) = 3)"


def warm(work: Callable[[], object]) -> float:
    work()
    return seconds(work, REPEAT)


def measure(project: Path) -> tuple[dict[str, float], list[Row]]:
    """The cost of each page, and the rows for search and facets."""
    with Hub.open(project) as hub:
        headers = {"Authorization": f"Bearer {hub.add_user('benchmark', 'admin', pii=True)}"}
        client = TestClient(create_app(hub), headers=headers)

        def fetch(address: str) -> None:
            client.get(address).raise_for_status()

        def overview_after_a_write(value: int) -> float:
            hub.pin("E1", FACET, str(value))
            return seconds(partial(fetch, "/"))

        pages = {
            "The overview": "/",
            "A list of entities": "/explore",
            "An entity": f"/entities/{hub.sql(_MERGED).rows()[0][0]}",
            "The review queue": "/reviews",
            "A merge strategy": f"/merging/strategy?type={ENTITY}&entry=newest",
            "A mapping": "/mappings/people-mapping",
            "The flows": "/flows",
        }
        costs = {name: warm(partial(fetch, address)) for name, address in pages.items()}
        costs["The overview after a write"] = sorted(map(overview_after_a_write, range(5)))[2]

        columns = ", ".join(hub.workspace.project.models[ENTITY].root.properties)
        found = f"FROM {ENTITY} WHERE contains(lower(strip_accents(concat_ws(' ', {columns}))), '{WORD}')"
        queries = [f"SELECT * {found} ORDER BY _entity_id LIMIT 50", f"SELECT count(*) {found}"]

        def searched(what: str) -> Row:
            page = warm(partial(fetch, f"/explore?q={WORD}"))
            return Row(
                what, page, "Its bare SQL", warm(lambda: [hub.sql(text) for text in queries]), target=2
            )

        rows = [searched("A search")]
        explorer = {"objects": {ENTITY: {"facet_fields": [FACET]}}}
        (project / "source_explorer.json").write_bytes(orjson.dumps(explorer))
        queries.append(f"SELECT {FACET}, count(*) {found} GROUP BY 1 ORDER BY 2 DESC LIMIT 10")
        return costs, [*rows, searched("A search with a facet")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, _ = measure(people_hub(SMALL_ROWS, arguments.seed).copy(Path(scratch, "small")))
        large, searches = measure(people_hub(arguments.rows, arguments.seed).copy(Path(scratch, "large")))
    among, in_small = f"among {arguments.rows:,} records", f"The same among {SMALL_ROWS:,}"
    report(
        [*(Row(f"{name} {among}", large[name], in_small, small[name], target=2) for name in large), *searches]
    )


if __name__ == "__main__":
    main()

"""The command that shows a newcomer the point."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from semhub.cli.output import opened, print_table, progress_bars

if TYPE_CHECKING:
    from semhub.hub.hub import Hub

_CUSTOMER = "crm/301"
_HOUSEHOLD = ("crm/302", "crm/303", "crm/304")
_SHOWN = ("customerId", "firstName", "lastName", "phone", "birthDate", "street")


def demo(folder: Path = Path("semhub-demo"), /) -> None:
    """Write the example project of customers and orders, run it, and show what came of it.

    Parameters
    ----------
    folder
        Where to write it.
    """
    from semhub.demo import write_demo

    write_demo(folder)
    with opened(folder) as hub:
        with progress_bars() as progress:
            hub.acting_as(hub.principal, progress).run()
        _show_merges(hub)
        _show_queries(hub, folder)
    place = shlex.quote(str(folder))
    print(
        f"\nNext: semhub explain {_CUSTOMER} -p {place}, or open the console with semhub demo {place} --serve"
    )


def _show_merges(hub: Hub) -> None:
    counts = "SELECT count(*), count(DISTINCT entity_id) FROM semhub.crosswalk WHERE entity_type = ?"
    (records, customers), (orders, _) = (hub.sql(counts, [name]).rows()[0] for name in ("Customer", "Order"))
    print(
        f"{records} records from a CRM (CSV), a shop (JSON) and billing (XML) "
        f"are {customers} customers with {orders} orders.\n"
    )

    entity = hub.entity(_CUSTOMER)
    members = sorted(
        hub.records(entity.entity_type, entity.members).values(), key=lambda record: record.source
    )
    lineage = hub.lineage([entity.id])
    origins = [", ".join(lineage.filter(property=name)["source"]) for name in _SHOWN]
    rows = [(record.source, *map(record.values.get, _SHOWN)) for record in members]
    print_table(
        ["source", *_SHOWN],
        [*rows, (f"= {entity.id}", *map(entity.values.get, _SHOWN)), ("lineage", *origins)],
    )

    household = [hub.entity(key) for key in _HOUSEHOLD]
    names = ", ".join(f"{one.values['firstName']} ({one.values['birthDate'][:4]})" for one in household)
    print(f"\nOne surname and address, but {len({one.id for one in household})} customers: {names}.")
    queue = hub.reviews()
    for review in queue.reviews[-1:]:
        left, right = (
            "{firstName} {lastName}".format_map(hub.entity(key).values) for key in (review.left, review.right)
        )
        print(f"{queue.total} pairs wait for a steward, such as {left} and {right} (score {review.score:g}).")


def _show_queries(hub: Hub, folder: Path) -> None:
    for language, run, file in (
        ("sql", hub.sql, "customer-orders.sql"),
        ("optic", hub.optic, "best-customers.js"),
        ("sparql", hub.sparql, "records-of-a-customer.rq"),
    ):
        result = run((folder / "queries" / file).read_text(encoding="utf-8"))
        print(f"\n$ semhub {language} @queries/{file}")
        print_table(result.unique_names(), result.rows())

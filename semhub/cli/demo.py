"""The command that shows a newcomer the point."""

from __future__ import annotations

import json
import os
import shlex
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from semhub.cli.output import opened, print_table, progress_bars, say
from semhub.model.errors import NotFoundError

if TYPE_CHECKING:
    from semhub.library import Hub

_USER = "demo"
_CUSTOMER = "crm/301"
_HOUSEHOLD = ("crm/302", "crm/303", "crm/304")
_SHOWN = ("customerId", "firstName", "lastName", "phone", "birthDate", "street")


def demo(folder: Path = Path("semhub-demo"), /, *, serve: bool = False, port: int = 8000) -> None:
    """Write the example project of customers and orders, run it, and show what came of it.

    Parameters
    ----------
    folder
        Where to write it.
    serve
        Open the console on it instead, for this machine only, until interrupted.
    port
        The port to serve on. 0 takes any that is free.
    """
    from semhub.demo import write_demo

    write_demo(folder)
    with opened(folder) as hub:
        with progress_bars() as progress:
            hub.acting_as(hub.principal, progress).run()
        if serve:
            _serve(hub, port)
            return
        _show_merges(hub)
        _show_queries(hub, folder)
        _show_graphql(hub, folder)
    place = shlex.quote(str(folder))
    print(
        f"\nNext: semhub explain {_CUSTOMER} -p {place}, or open the console with semhub demo {place} --serve"
    )


def _serve(hub: Hub, port: int) -> None:
    """Its user lasts only as long as the server."""
    from semhub.cli.forwarding.server import taking_commands
    from semhub.server import running
    from semhub.server.console.pages.sign_in import invitation

    with suppress(NotFoundError):  # Left by a server that was killed.
        hub.revoke_user(_USER)
    secret = hub.add_user(_USER, "admin", pii=True)

    def welcome(announcement: str) -> None:
        address = announcement.split()[-1]
        say(f"{announcement}. Press Ctrl+C to stop.")
        print(f"Open this link, which signs you in once:\n  {address}{invitation(hub, secret)}")
        print(f"Or sign in, or call the API, with this secret:\n  {secret}", flush=True)
        if sys.stdout.isatty():
            _open_browser(address + invitation(hub, secret))

    try:
        with taking_commands(hub):
            running.serve(hub, "127.0.0.1", port, None, welcome)
    finally:
        with suppress(NotFoundError):
            hub.revoke_user(_USER)


def _open_browser(address: str) -> None:
    import webbrowser

    # With no display, a text browser would take over the terminal.
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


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


def _show_graphql(hub: Hub, folder: Path) -> None:
    from semhub.server.graphql.schema import answer

    response = answer(hub, (folder / "graphql" / "customer.graphql").read_text(encoding="utf-8"), {}, None)
    print("\n$ semhub graphql @graphql/customer.graphql")
    for name, value in response["data"]["customer"].items():
        print(f"{name}: {json.dumps(value, ensure_ascii=False)}")

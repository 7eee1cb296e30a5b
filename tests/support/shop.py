"""A small hub of customers and orders, with a column of each usual type, for the query languages."""

from contextlib import contextmanager

from semhub import Hub
from semhub.server.postgres.port import postgres_port
from semhub.server.running import listen
from tests.support.suppliers import model, write

TEXT = {"datatype": "string"}
CUSTOMERS = [
    {"customerId": 1, "name": "Ada", "email": "ada@shop.example", "since": "2019-03-04", "active": True},
    {"customerId": 2, "name": "Çem", "email": "cem@shop.example", "since": "2021-11-30", "active": False},
    {"customerId": 3, "name": "Noor"},
]
ORDERS = [
    {"orderId": 10, "orderedBy": 1, "total": "19.90", "weight": 0.5, "placed": "2024-05-01T10:00:00+02:00"},
    {"orderId": 11, "orderedBy": 1, "total": "0.1", "weight": 1.25, "placed": "2024-05-02T00:30:00Z"},
    {"orderId": 12, "orderedBy": 2, "total": "7", "weight": 2.0, "placed": "2024-06-01T12:00:00Z"},
]


def write_shop(folder):
    customer = {
        "customerId": {"datatype": "integer"},
        "name": TEXT,
        "email": TEXT,
        "since": {"datatype": "date"},
        "active": {"datatype": "boolean"},
    }
    order = {
        "orderId": {"datatype": "integer"},
        "orderedBy": {
            "datatype": "integer",
            "relatedEntityType": "http://example.org/Customer-1.0.0/Customer",
            "joinPropertyName": "customerId",
        },
        "total": {"datatype": "decimal"},
        "weight": {"datatype": "double"},
        "placed": {"datatype": "dateTime"},
    }
    write(
        folder,
        "entities/Customer.entity.json",
        model("Customer", customer, primaryKey="customerId", pii=["email"]),
    )
    write(folder, "entities/Order.entity.json", model("Order", order, primaryKey="orderId"))
    return folder


@contextmanager
def shop(folder):
    with Hub.open(write_shop(folder)) as hub:
        hub.upsert("Customer", CUSTOMERS, id="customerId", as_source="shop")
        hub.upsert("Order", ORDERS, id="orderId", as_source="shop")
        yield hub


@contextmanager
def serving_postgres(hub):
    """Yields the number of a free loopback port."""
    with listen("127.0.0.1", 0) as listener, postgres_port(hub, listener):
        yield listener.getsockname()[1]

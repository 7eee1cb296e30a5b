"""The whole store, as N-Quads."""

from typing import IO

from pyoxigraph import RdfFormat

from semhub.store.store import Store


def write_n_quads(store: Store, target: IO[bytes]) -> None:
    with store.gate.reading():
        store.oxigraph.dump(target, RdfFormat.N_QUADS)

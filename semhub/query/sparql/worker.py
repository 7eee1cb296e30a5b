"""The process that runs queries. It imports little but pyoxigraph, so that it starts quickly."""

import io
import random
import re
import resource
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import pyoxigraph as ox

from semhub.query.sparql.jobs import Ending, Job
from semhub.query.sparql.sandbox import deny_sockets

_SERVICE = re.compile("service", re.IGNORECASE | re.ASCII)
_GRACE_SECONDS = 10


class _TooLargeError(Exception):
    pass


class _Output(io.BytesIO):
    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self._max_bytes = max_bytes

    def write(self, data: Any) -> int:
        if self.tell() > self._max_bytes:
            raise _TooLargeError
        return super().write(data)


def serve(connection: Connection) -> None:
    folder, store = "", ox.Store()
    while True:
        job: Job = connection.recv()
        # If the hub dies meanwhile, nothing else would end a runaway query.
        signal.alarm(int(job.max_seconds) + _GRACE_SECONDS)
        try:
            if job.folder != folder:
                folder, store = job.folder, ox.Store.read_only(job.folder)
            ending, body = Ending.ANSWERED, _answer(store, job)
        except SyntaxError as error:
            ending, body = Ending.BAD_SYNTAX, str(error).encode()
        except _TooLargeError:
            ending, body = Ending.TOO_LARGE, b""
        except (OSError, RuntimeError, ValueError) as error:
            ending, body = Ending.FAILED, str(error).encode()
        connection.send_bytes(ending.encode())
        connection.send_bytes(body)
        signal.alarm(0)


def _answer(store: ox.Store, job: Job) -> bytes:
    if _SERVICE.search(job.text):
        _rule_out_service(job)
    # Both lists are always given: left to itself, Oxigraph would let FROM name any graph.
    named = [ox.NamedNode(graph) for graph in job.visible_graphs]
    default: list[Any] = [ox.DefaultGraph(), *map(ox.NamedNode, job.merged_graphs)]
    if job.default_graphs or job.named_graphs:
        visible = set(named)
        default, named = (
            [graph for graph in _resolved(job, terms) if graph in visible]
            for terms in (job.default_graphs, job.named_graphs)
        )
    found = store.query(
        job.text,
        base_iri=job.base,
        prefixes=dict(job.prefixes),
        default_graph=default,
        named_graphs=list(named),
    )
    output = _Output(job.max_bytes)
    if isinstance(found, ox.QueryTriples):
        found.serialize(output, ox.RdfFormat.from_media_type(job.media_type))
    else:
        found.serialize(output, ox.QueryResultsFormat.from_media_type(job.media_type))
    return output.getvalue()


def _rule_out_service(job: Job) -> None:
    """Misspells the word everywhere. A query that still parses never used it as the keyword.

    No lexer can be as sure as the parser, which reads `SERVICE:a` as two tokens, and `<a>` sometimes as three.
    """
    letters = random.SystemRandom().choices("hjkqwxyz", k=len("service"))

    def misspelt(word: re.Match[str]) -> str:
        return "".join(
            new.upper() if old.isupper() else new for old, new in zip(word[0], letters, strict=True)
        )

    prefixes = {_SERVICE.sub(misspelt, prefix): iri for prefix, iri in job.prefixes.items()}
    ox.Store().query(_SERVICE.sub(misspelt, job.text), base_iri=job.base, prefixes=prefixes)


def _resolved(job: Job, terms: Sequence[str]) -> list[Any]:
    text = f"{job.prologue}\nSELECT DISTINCT ?graph {{ VALUES ?graph {{ {' '.join(terms)} }} }}"
    found: Any = ox.Store().query(text, base_iri=job.base, prefixes=dict(job.prefixes))
    return [solution[0] for solution in found]


if __name__ == "__main__":
    deny_sockets()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The hub decides when its workers end.
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))

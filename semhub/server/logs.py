"""The server's log: a line of JSON for each event, with nothing in it that came from a user."""

import json
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

SERVER = logging.getLogger("semhub.server")
REQUESTS = logging.getLogger("semhub.requests")


def log_event(logger: logging.Logger, level: int, event: str, **fields: object) -> None:
    logger.log(level, event, extra={"fields": fields})


@contextmanager
def structured_logs(requests: bool) -> Iterator[None]:
    """On stderr, for libraries too. Without `requests`, only those that fail on the server's side are logged."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    SERVER.setLevel(logging.INFO)
    REQUESTS.setLevel(logging.INFO if requests else logging.WARNING)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


class _Formatter(logging.Formatter):
    """An exception's text or a library's message may quote a request, so only their places are kept."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
        }
        if (fields := getattr(record, "fields", None)) is not None:
            line |= {"event": record.msg, **fields}
        else:
            line |= {"event": record.name, "at": f"{record.filename}:{record.lineno}"}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line)

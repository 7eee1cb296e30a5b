"""The `semhub` command: its table of verbs, where each runs, and how faults end it."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, Group

from semhub.cli.forwarding.caller import current_caller
from semhub.cli.forwarding.client import forward, server_of
from semhub.cli.output import HERE, INTERRUPTED, callers_path, cancellation, say
from semhub.model.errors import FREE_SPACE, SemhubError, is_disk_full

# Modules load when their verb is called, since start-up counts in every command.
COMMANDS = {
    "Start": {
        "demo": "demo:demo",
        "dedupe": "dedupe:dedupe",
        "evaluate": "dedupe:evaluate",
        "init": "setup:init",
        "add": "setup:add",
        "validate": "validate:validate",
    },
    "Load": {
        "run": "loading:run",
        "load": "loading:load",
        "delete": "loading:delete",
        "jobs": "loading:jobs",
    },
    "Query": {
        "sql": "queries:sql",
        "optic": "queries:optic",
        "sparql": "queries:sparql",
        "graphql": "graphql:graphql",
        "export": "export:export",
    },
    "Steward": {
        "explain": "explain:explain",
        "history": "explain:history",
        "review": "reviews:app",
        "merge": "stewardship:merge",
        "unmerge": "stewardship:unmerge",
        "not-same": "stewardship:not_same",
        "pin": "stewardship:pin",
        "decisions": "stewardship:decisions",
        "revoke": "stewardship:revoke",
        "preview": "preview:preview",
        "rebuild": "preview:rebuild",
        "retrain": "setup:retrain",
        "hierarchy": "hierarchy:app",
    },
    "Operate": {
        "serve": "serve:serve",
        "user": "users:app",
        "verify": "preview:verify",
        "backup": "operations:backup",
        "restore": "operations:restore",
        "erase": "operations:erase",
    },
}

_NEVER_FORWARDED = ("serve", "restore")  # They need the project to themselves.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Imports make many objects and no garbage.


def build() -> App:
    app = App(name="semhub", help="An open master-data hub.", result_action="return_value")
    for place, (title, commands) in enumerate(COMMANDS.items()):
        group = Group(title, sort_key=place)
        for rank, (name, target) in enumerate(commands.items()):
            app.command(f"semhub.cli.{target}", name=name, group=group, sort_key=rank)
    options = Group("Options", sort_key=len(COMMANDS))
    for flag in (*app.help_flags, *app.version_flags):
        app[flag].group = options
    return app


def run(arguments: Sequence[str]) -> int:
    """Runs one command, in the server if one holds its project. A command that returns a number exits with it."""
    try:
        code = _dispatch(list(arguments))
        sys.stdout.flush()
    except SemhubError as fault:
        say(f"semhub: {fault}")
        return INTERRUPTED if (cancelled := cancellation()) and cancelled.is_set() else 1
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        words = (
            ("the disk is full", FREE_SPACE) if is_disk_full(error) else (error.strerror or str(error), "")
        )
        say(f"semhub: {SemhubError(*words, file=error.filename)}")
        return 1
    except KeyboardInterrupt:
        say("semhub: interrupted. What was stored is kept; repeat the command to finish it.")
        return INTERRUPTED
    return code


def main() -> None:
    # No matrix here is large, and BLAS threads spin at import and stall each other on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that has only ASCII.
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # Collecting a thousand modules on the way out takes longer than most queries.
    sys.exit(code)


def _dispatch(arguments: list[str]) -> int:
    app = build()
    if not arguments or arguments[0] in app.help_flags:
        for commands in COMMANDS.values():
            for name in commands:
                app[name]  # Loads the command, for the first line of its docstring.
    command, bound, _ = app.parse_args(arguments)
    if current_caller.get():
        bound.arguments = {name: _located(value) for name, value in bound.arguments.items()}
    elif (
        "project" in bound.signature.parameters
        and arguments[0] not in _NEVER_FORWARDED
        and (server := server_of(bound.arguments.get("project", HERE)))
    ):
        return forward(server, arguments)
    if "project" in bound.signature.parameters:
        bound.arguments.setdefault("project", callers_path(HERE))
    return int(command(*bound.args, **bound.kwargs) or 0)


def _located(value: object) -> object:
    if isinstance(value, list | tuple):
        return type(value)(map(_located, value))
    return callers_path(value) if isinstance(value, Path) else value

"""The `semhub` command: its table of verbs, and how faults end it."""

import sys
from collections.abc import Sequence

from cyclopts import App

from semhub.model.errors import SemhubError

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


def build() -> App:
    app = App(name="semhub", help="An open master-data hub.", result_action="return_value")
    for group, commands in COMMANDS.items():
        for name, target in commands.items():
            app.command(f"semhub.cli.{target}", name=name, group=group)
    return app


def run(arguments: Sequence[str]) -> int:
    """Runs one command. A command that returns a number exits with it."""
    try:
        return int(build()(list(arguments)) or 0)
    except SemhubError as fault:
        print(f"semhub: {fault}", file=sys.stderr)
        return 1


def main() -> None:
    sys.exit(run(sys.argv[1:]))

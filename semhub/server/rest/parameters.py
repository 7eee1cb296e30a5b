"""Reads what MarkLogic's clients put in query strings and headers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from starlette.datastructures import QueryParams
from starlette.requests import Request

from semhub.model.documents import Database
from semhub.model.errors import InputError
from semhub.query.optic.plan import Argument, Call

Choice = TypeVar("Choice", bound=str)

# What would change the meaning of a request, so cannot just be ignored.
_UNSUPPORTED = {
    "txid": "Each request is a transaction of its own.",
    "timestamp": "Queries read the latest commit.",
    "transform": "Transform the document in the client.",
    "temporal-collection": "Every version of an entity is kept in its history.",
    "ruleset": "Use property paths in place of inference.",
}
_BINDING = re.compile(r"bind:(?P<name>[^:@]+)(?::(?P<type>.+)|@(?P<language>.+))?")
_HEADER_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))')


def parameters(request: Request) -> QueryParams:
    # With array output and bindings, the Node client starts the bindings with a second question mark.
    found = QueryParams(re.sub(r"\?(?=bind(:|%3A))", "&", request.scope["query_string"].decode("latin-1")))
    for name in _UNSUPPORTED.keys() & found.keys():
        raise InputError(f"the {name} parameter is not supported", _UNSUPPORTED[name])
    return found


def required(given: QueryParams, name: str) -> list[str]:
    """Every value of a parameter that must have at least one."""
    if not (values := given.getlist(name)):
        raise missing(name)
    return values


def missing(name: str) -> InputError:
    return InputError(f"the {name} parameter is missing", f"Add ?{name}=... to the URL.")


def one_of(given: QueryParams, name: str, choices: Sequence[Choice]) -> Choice:
    """The first choice is the default."""
    value = given.get(name, choices[0])
    for choice in choices:
        if choice == value:
            return choice
    raise InputError(f"{name} cannot be {value!r}", f"Use {' or '.join(choices)}.")


def whole_number(given: QueryParams, name: str, least: int = 0) -> int | None:
    if (value := given.get(name)) is None:
        return None
    if not re.fullmatch(r"[0-9]{1,18}", value) or int(value) < least:
        raise InputError(f"{name} cannot be {value!r}", f"Give a whole number from {least} up.")
    return int(value)


def database_of(given: QueryParams) -> Database | None:
    """None for the schemas database. Data Hub's names, such as `data-hub-STAGING`, mean what they say."""
    name = given.get("database", "final").lower()
    if name.endswith("schemas"):
        return None
    if name.endswith("staging"):
        return Database.STAGING
    if name.endswith(("final", "documents", "content")):
        return Database.FINAL
    raise InputError(f"there is no database {given['database']!r}", "Use final, staging or Schemas.")


def require_final(given: QueryParams) -> None:
    if database_of(given) is not Database.FINAL:
        raise InputError("only the final database has views and triples", "Leave out the database parameter.")


def bindings(given: QueryParams, untyped: str) -> dict[str, Argument]:
    """Each `bind:` parameter as a constructor, which is `untyped` if it names none. Repeats make a list."""
    found: dict[str, list[Argument]] = defaultdict(list)
    for key, value in given.multi_items():
        if not (bound := _BINDING.fullmatch(key)):
            continue
        if bound["language"]:
            found[bound["name"]].append(Call("rdf:langString", (value, bound["language"])))
        else:
            datatype = (bound["type"] or "").rpartition(":")[2]
            constructor = {"": untyped, "iri": "sem:iri"}.get(datatype, f"xs:{datatype}")
            found[bound["name"]].append(Call(constructor, (value,)))
    return {name: values[0] if len(values) == 1 else tuple(values) for name, values in found.items()}


def header_parts(value: str) -> tuple[str, dict[str, str]]:
    """The value and its parameters. Of a repeated one the last counts, as the Python client needs."""
    found = {
        name.lower(): re.sub(r"\\(.)", r"\1", quoted) or bare.strip()
        for name, quoted, bare in _HEADER_PARAMETER.findall(value)
    }
    return value.partition(";")[0].strip().lower(), found


def media_type(request: Request) -> str:
    return header_parts(request.headers.get("content-type", ""))[0]


def decoded(body: bytes, content_type: str, what: str) -> str:
    charset = header_parts(content_type)[1].get("charset", "utf-8-sig")
    try:
        return body.decode(charset)
    except (UnicodeError, LookupError):
        fix = "Send UTF-8, or name the charset in Content-Type."
        raise InputError(f"{what} is not {charset.removesuffix('-sig')} text", fix) from None

"""Legal GraphQL names for the names in models, none used twice."""

import re
from collections.abc import Iterable

from anyascii import anyascii

_LEGAL = re.compile(r"(?!__)[A-Za-z_][A-Za-z0-9_]*")


class Names:
    """The names of one scope, such as the fields of a type."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def claim(self, *choices: str) -> str:
        """The first that is free, or else the last with underscores after it."""
        spelt = [_legal(choice) for choice in choices]
        name = next((name for name in spelt if name not in self._taken), spelt[-1])
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def claim_free(self, *names: str) -> list[str]:
        """All of these, or none if any is taken."""
        spelt = [_legal(name) for name in names]
        return [self.claim(name) for name in spelt] if self._taken.isdisjoint(spelt) else []

    def claim_all(self, names: Iterable[str], suffix: str = "") -> dict[str, str]:
        """A name that can stay as it is does, so adding to a model renames nothing that clients use."""
        ordered = sorted(names, key=lambda name: (not _LEGAL.fullmatch(name) or name in self._taken, name))
        return {name: self.claim(name, name + suffix) for name in ordered}


def capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def uncapitalised(name: str) -> str:
    """`HRCase` gives `hrCase`."""
    return re.sub(r"^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)", lambda head: head[0].lower(), name)


def plural(name: str) -> str:
    if re.search(r"[^aeiou]y$", name):
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith(("s", "x", "z", "ch", "sh")) else f"{name}s"


def _legal(name: str) -> str:
    if _LEGAL.fullmatch(name):
        return name
    spelt = re.sub(r"[^A-Za-z0-9]+", "_", anyascii(name)).lstrip("_")
    return spelt if spelt[:1].isalpha() else f"x{spelt}"

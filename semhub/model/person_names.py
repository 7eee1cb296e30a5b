"""The parts of a person's whole name, such as `Dr Ann M. de Vries` or `Vries, Ann`."""

import re

TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir", "dame", "rev", "herr", "frau"})
HONOURS = frozenset({"phd", "md", "esq", "dds", "mba"})  # Not Jr and Sr: those tell two people apart.
ENDINGS = frozenset({"jr", "sr", "ii", "iii", "iv", *HONOURS})

_PARTICLE = re.compile(r"v[ao]n|de[lnr]?|della|d[aiou]|dos|l[ae]|te[nr]|bin|ibn|al|el|st")
_ENDING = re.compile(rf"(?:[, ]+(?:{'|'.join(sorted(ENDINGS))})\.?)+$", re.IGNORECASE)


def given_name(whole: str | None) -> str | None:
    return _split(whole or "")[0] or None


def family_name(whole: str | None) -> str | None:
    return _split(whole or "")[1] or None


GIVEN_NAME, FAMILY_NAME = "givenName", "familyName"
NAME_PARTS = {GIVEN_NAME: given_name, FAMILY_NAME: family_name}
"""By the name that a mapping calls each by."""


def _split(whole: str) -> tuple[str, str]:
    family, comma, given = _ENDING.sub("", whole).partition(",")
    words = (given if comma else family).split()
    while words and _bare(words[0]) in TITLES:
        del words[0]
    if comma:
        return "".join(words[:1]), family.strip()
    start = next((n for n in range(1, len(words)) if _PARTICLE.fullmatch(_bare(words[n]))), len(words) - 1)
    return words[0] if start > 0 else "", " ".join(words[start:])


def _bare(word: str) -> str:
    return word.lower().removesuffix(".")

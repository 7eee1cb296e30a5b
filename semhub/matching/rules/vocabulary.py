"""The files that rules name: thesauri, dictionaries and exclusion lists."""

from collections import defaultdict

from lxml import etree

from semhub.model.errors import ConfigError
from semhub.model.hooks import Resources
from semhub.model.match_options import MatchOptions, Synonym, exclusion_list_uris
from semhub.paths.parsing import parse_xml
from semhub.project.match_options.reader import read_exclusion_list
from semhub.project.spelling import is_xml, open_options

_WHERE = "below src/main/ml-data/ or beside the options"


def read_thesaurus(synonym: Synonym, resources: Resources) -> dict[str, list[str]]:
    """The synonyms of each headword. One passes the filter if it, or its entry, holds all of the filter."""
    if (data := resources.read(synonym.thesaurus)) is None:
        raise ConfigError(f"the thesaurus {synonym.thesaurus} is missing", f"Put it {_WHERE}.")
    entries = list(parse_xml(data, synonym.thesaurus).iter("{*}entry"))
    if not entries:
        fix = "Give it entry elements, each with a term and its synonyms."
        raise ConfigError("the thesaurus has no entries", fix, synonym.thesaurus)
    wanted = {_fact(element) for element in parse_xml(f"<filter>{synonym.filter}</filter>").iterchildren("*")}
    synonyms: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        lacking = wanted - {_fact(child) for child in entry.iterchildren("*")}
        passing = [s for s in entry.iterchildren("{*}synonym") if lacking <= set(map(_fact, s.iter("*")))]
        if passing or not lacking:
            synonyms[entry.findtext("{*}term") or ""] += [s.findtext("{*}term") or "" for s in passing]
    return synonyms


def _fact(element: etree._Element) -> tuple[str, str]:
    return etree.QName(element).localname, " ".join(" ".join(map(str, element.itertext())).split())


def read_dictionary(uri: str, resources: Resources) -> list[str] | None:
    """None if there is no such file: the dictionary is then every value that records have."""
    if not uri or (data := resources.read(uri)) is None:
        return None
    if is_xml(data):
        return [word.text or "" for word in parse_xml(data, uri).iter("{*}word")]
    dictionary = open_options(data, uri)
    dictionary.require("words")
    words = dictionary.texts("words")
    dictionary.faults.raise_any()
    return list(words)


def excluded_values(name: str, options: MatchOptions, resources: Resources) -> tuple[str, ...]:
    if name in options.exclusion_lists:
        return options.exclusion_lists[name]
    for uri in exclusion_list_uris(name):
        if (data := resources.read(uri)) is not None:
            artifact = open_options(data, uri)
            _, values = read_exclusion_list(artifact)
            artifact.faults.raise_any()
            return values
    fix = f"Add it to the options' exclusionLists, or write exclusionLists/{name}.json {_WHERE}."
    raise ConfigError(f"no exclusion list is named {name!r}", fix)

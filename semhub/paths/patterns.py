"""XPath's functions on regular expressions, with a bound on the time that one call takes."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from lxml import etree

from semhub.model.errors import LimitError
from semhub.paths.nodes import Item, XmlNode, text_of
from semhub.paths.parsing import Element
from semhub.paths.path import ExpressionError

MAX_SECONDS = 2
MAX_CHARACTERS = 100_000_000

_FN = "http://www.w3.org/2005/xpath-functions"
_FLAGS = {"s": re.S, "m": re.M, "i": re.I, "x": re.X, "q": re.NOFLAG}
_IN_A_REPLACEMENT = re.compile(r"\\([\\$])|\$([0-9]+)|[\\$]")

Items = Sequence[Item]


def matches(text: Items, pattern: Items, flags: Items = ("",)) -> Items:
    written = _text(pattern)
    return [_timed(written, _compiled(written, _text(flags)).search, _text(text)) is not None]


def replace(text: Items, pattern: Items, replacement: Items, flags: Items = ("",)) -> Items:
    subject, written, filler, letters = map(_text, (text, pattern, replacement, flags))
    if len(subject) * len(filler) > MAX_CHARACTERS:
        raise ExpressionError("its result could be too long", "Use a custom function.", kind="limit")
    compiled = _consuming(written, letters)
    template = filler.replace("\\", r"\\") if "q" in letters else _template(filler, compiled.groups)
    return [_timed(written, compiled.sub, template, subject)]


def tokenize(text: Items, pattern: Items | None = None, flags: Items = ("",)) -> Items:
    subject = _text(text)
    if pattern is None:
        return re.findall(r"[^ \t\r\n]+", subject)
    compiled = _consuming(written := _text(pattern), _text(flags))
    # Between the tokens, split gives what each group matched.
    return list(_timed(written, compiled.split, subject)[:: compiled.groups + 1]) if subject else []


def analyze_string(text: Items, pattern: Items, flags: Items = ("",)) -> Items:
    subject, written = _text(text), _text(pattern)
    compiled = _consuming(written, _text(flags))
    result, done = etree.Element(f"{{{_FN}}}analyze-string-result", nsmap={"fn": _FN}), 0
    try:
        for found in _timed(written, lambda timeout: list(compiled.finditer(subject, timeout=timeout))):
            if found.start() > done:
                etree.SubElement(result, f"{{{_FN}}}non-match").text = subject[done : found.start()]
            _mark_groups(etree.SubElement(result, f"{{{_FN}}}match"), found, 0)
            done = found.end()
        if done < len(subject):
            etree.SubElement(result, f"{{{_FN}}}non-match").text = subject[done:]
    except ValueError:
        problem = "analyze-string is given control characters, which its result cannot hold"
        raise ExpressionError(problem, "Remove them with replace.", kind="bad-argument") from None
    return [XmlNode(result, None)]


def _mark_groups(element: Element, found: Any, number: int) -> int:
    """Fills the element with this group's text and the groups within it. Gives the first group beyond it."""
    done, end = found.span(number)
    number += 1
    while number <= found.re.groups:
        start, stop = found.span(number)
        if start < done:  # It took no part, or only in an earlier repetition.
            number += 1
            continue
        if stop > end:
            break
        _append_text(element, found.string[done:start])
        group = etree.SubElement(element, f"{{{_FN}}}group", nr=str(number))
        done, number = stop, _mark_groups(group, found, number)
    _append_text(element, found.string[done:end])
    return number


def _append_text(element: Element, text: str) -> None:
    if len(element):
        element[-1].tail = text
    else:
        element.text = text


def _text(items: Items) -> str:
    if len(items) > 1:
        problem = f"a regular expression function is given {len(items)} values for one"
        raise ExpressionError(problem, "Pick one with [1] or head().", kind="bad-argument")
    return str(text_of(items[0])) if items else ""


def _timed(pattern: str, method: Callable[..., Any], *arguments: str) -> Any:
    try:
        return method(*arguments, timeout=MAX_SECONDS)
    except TimeoutError:
        # The pattern is at fault, not the record: going on would cost as much for each of the next.
        problem = f"the regular expression {pattern!r} takes more than {MAX_SECONDS} s on one value"
        raise LimitError(problem, "Rewrite it so that no text can match in several ways.") from None


@lru_cache(maxsize=1024)
def _compiled(pattern: str, letters: str) -> Any:
    import regex  # Unlike `re`, it can be told when to give up.
    from elementpath.regex import RegexError, translate_pattern

    if not set(letters) <= _FLAGS.keys():
        raise ExpressionError(f"{letters!r} are no flags", f"Use {', '.join(_FLAGS)}.", kind="bad-argument")
    flags = sum(_FLAGS[letter] for letter in set(letters))
    try:
        return regex.compile(
            re.escape(pattern) if "q" in letters else translate_pattern(pattern, flags), flags
        )
    except (RegexError, regex.error, OverflowError) as error:
        problem = f"{pattern!r} is no regular expression: {error}"
        raise ExpressionError(problem, "Correct it.", kind="bad-argument") from None


@lru_cache(maxsize=1024)
def _consuming(pattern: str, letters: str) -> Any:
    compiled = _compiled(pattern, letters)
    if _timed(pattern, compiled.search, ""):
        raise ExpressionError(f"{pattern!r} matches empty text", "Use + in place of *.", kind="bad-argument")
    return compiled


@lru_cache(maxsize=1024)
def _template(replacement: str, groups: int) -> str:
    def respelt(found: re.Match[str]) -> str:
        escaped, digits = found.groups()
        if escaped:
            return escaped.replace("\\", r"\\")
        if not digits:
            problem = f"the replacement {replacement!r} has a lone {found[0]}"
            raise ExpressionError(problem, f"Write \\{found[0]}.", kind="bad-argument")
        # As many digits count as can name a group, and a group that the pattern lacks is empty.
        width = 2 if int(digits[:2]) <= groups else 1
        return (rf"\g<{int(digits[:width])}>" if int(digits[:width]) <= groups else "") + digits[width:]

    return _IN_A_REPLACEMENT.sub(respelt, replacement)

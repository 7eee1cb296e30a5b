"""Reads the examples of the manual, so that tests run what users read."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]


def examples(page, language):
    """The fenced blocks of one language on a page such as `docs/matching.md`."""
    blocks = re.findall(
        rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.DOTALL | re.MULTILINE
    )
    assert blocks, f"{page} has no {language} example"
    return blocks

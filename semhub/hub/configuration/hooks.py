"""The functions in a project's `modules/`, read without running them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from semhub.model.merge_options import TRIPLE_HOOK
from semhub.project.resources import MODULES, inside


@dataclass(frozen=True, slots=True)
class Hook:
    at: str
    """As options name its module, such as `/triples.py`."""
    function: str
    signature: str
    description: str
    """Its docstring."""
    can_merge_triples: bool
    """Whether it takes the arguments of a triple merge."""


def hooks_in(folder: Path) -> Iterator[Hook]:
    """A module that does not parse offers nothing; `validate` names it if it is used."""
    top = folder / MODULES
    for path in sorted(top.rglob("*.py")):
        below = path.relative_to(top)
        try:
            body = ast.parse(path.read_bytes()).body if inside(top, below) else []
        except (OSError, SyntaxError, ValueError):
            continue
        for node in body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                yield Hook(
                    f"/{below.as_posix()}",
                    node.name,
                    f"{node.name}({ast.unparse(node.args)})",
                    ast.get_docstring(node) or "",
                    _takes(node.args, len(TRIPLE_HOOK.split(","))),
                )


def _takes(parameters: ast.arguments, count: int) -> bool:
    named = len(parameters.posonlyargs) + len(parameters.args)
    return named - len(parameters.defaults) <= count and (count <= named or parameters.vararg is not None)

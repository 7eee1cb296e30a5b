"""Every function of values, by its name in a plan. To add one, add an entry to its subject's table."""

from collections.abc import Mapping

from semhub.query.optic.functions.dates import DATES
from semhub.query.optic.functions.kinds import Function
from semhub.query.optic.functions.logic import LOGIC
from semhub.query.optic.functions.nodes import NODES
from semhub.query.optic.functions.numbers import NUMBERS
from semhub.query.optic.functions.sequences import SEQUENCES
from semhub.query.optic.functions.strings import STRINGS

FUNCTIONS: Mapping[str, Function] = {**LOGIC, **NUMBERS, **STRINGS, **DATES, **SEQUENCES, **NODES}

FIXED_ARGUMENTS: Mapping[str, int] = {
    **{f"sql:{name}": 0 for name in ("dateadd", "datediff", "datepart", "timestampadd", "timestampdiff")},
    "fn:string-join": 1,
    "sem:typed-literal": 1,
    "xdmp:castable-as": 1,
    "xdmp:strftime": 0,
}
"""The position of an argument that decides the SQL, and so must be the same in every row."""

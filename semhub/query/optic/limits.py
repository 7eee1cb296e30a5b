"""How large a plan may be. Running it has the limits of any query as well."""

from dataclasses import dataclass

from semhub.model.errors import LimitError


@dataclass(frozen=True, slots=True)
class Limit:
    most: int
    unit: str
    fix: str

    def check(self, count: int) -> None:
        if count > self.most:
            raise LimitError(f"the plan has more than {self.most:,} {self.unit}", self.fix)


CHARACTERS = Limit(10_000_000, "characters", "Load long lists of rows as records, and query their view.")
VALUES = Limit(1_000_000, "values", CHARACTERS.fix)
NESTING = Limit(64, "levels of nesting", "Give and, or and in all their operands in one call.")
STEPS = Limit(200, "steps", "Give bind and where all their expressions in one step.")
TERMS = Limit(100_000, "terms in one expression", "Name its parts with bind, or join to fromLiterals.")
ALL_TERMS = Limit(1_000_000, "terms in all its expressions", TERMS.fix)
OPERANDS = Limit(100, "operands in one sum or product", "Give fn.sum a list.")
COLUMNS = Limit(2_000, "columns in one step", "Select fewer.")
READS = Limit(50, "reads of triples, documents or computed values", "Split it into several plans.")
GROUPS = Limit(256, "groups in one step", "Give cube fewer keys.")
LOOKUPS = Limit(
    100_000, "documents to read or distinct values to compute", "Put a where or a limit before this step."
)

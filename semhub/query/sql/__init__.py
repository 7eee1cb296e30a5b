"""SQL over the view tables: parse, resolve names, check against an allow-list, run."""

from semhub.query.sql.compiled import Compiled
from semhub.query.sql.compiler import compile_condition, compile_sql
from semhub.query.sql.execution import Parameters, execute

__all__ = ["Compiled", "Parameters", "compile_condition", "compile_sql", "execute"]

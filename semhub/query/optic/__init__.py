"""Optic: plans from Python, JSON or script text, compiled to the SQL that the view tables run."""

from semhub.query.optic.builder import op
from semhub.query.optic.compiler import compile_plan
from semhub.query.optic.plan import Plan
from semhub.query.optic.reading import read_plan
from semhub.query.optic.relations import Sources

__all__ = ["Plan", "Sources", "compile_plan", "op", "read_plan"]

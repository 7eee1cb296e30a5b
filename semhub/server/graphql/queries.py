"""SQL, Optic and SPARQL, each answered as a table."""

from typing import Annotated

import strawberry

from semhub.model.errors import InputError
from semhub.paths.parsing import parse_json
from semhub.query.results import Result
from semhub.query.rows_format import plain_json
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import Json, about, copied, json_object, meaning


@strawberry.type
class Column:
    """A column of a query's answer."""

    name: str = about("Its key in each row. Repeated names are numbered.")
    qualified_name: str
    type: str | None = about("Such as `xs:integer`.")


@strawberry.type
class Table:
    """The answer to a query."""

    result: strawberry.Private[Result]

    @strawberry.field
    def columns(self) -> list[Column]:
        """In the query's order."""
        named = zip(self.result.columns, self.result.unique_names(), strict=True)
        return [copied(Column, column, name=name) for column, name in named]

    @strawberry.field
    def rows(self) -> Json:
        """A list with an object for each row."""
        names = self.result.unique_names()
        return parse_json(plain_json([dict(zip(names, row, strict=True)) for row in self.result.rows()]))

    @strawberry.field
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.result)


@strawberry.type
class LanguageQueries:
    @strawberry.field
    def sql(
        self,
        info: Info,
        query: str,
        parameters: Annotated[Json | None, meaning("A list for $1, $2..., or an object for :name.")] = None,
    ) -> Table | None:
        """Runs one SELECT over the views."""
        if not isinstance(parameters, list | dict | None):
            raise InputError("parameters is neither a list nor an object", "Write it as [1, 2].")
        return Table(result=info.context.hub.sql(query, parameters or ()))

    @strawberry.field
    def optic(
        self,
        info: Info,
        query: Annotated[Json, meaning("An Optic script as a string, or a plan as an object.")],
        bindings: Annotated[Json | None, meaning("The value of each op.param, by name.")] = None,
    ) -> Table | None:
        """Runs an Optic plan."""
        plan = query if isinstance(query, str) else json_object(query, "query")
        return Table(result=info.context.hub.optic(plan, json_object(bindings or {}, "bindings")))

    @strawberry.field
    def sparql(self, info: Info, query: str) -> Table | None:
        """Runs a SPARQL query of any form."""
        return Table(result=info.context.hub.sparql(query))

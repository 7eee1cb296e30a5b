"""The faults of a query that wire protocols have codes for."""

from semhub.model.errors import LimitError, QueryError


class QuerySyntaxError(QueryError):
    """The text does not parse."""


class UnknownViewError(QueryError):
    """No view, or more than one, has this name."""


class UnknownColumnError(QueryError):
    """No column has this name."""


class AmbiguousColumnError(QueryError):
    """Several columns have this name."""


class UnknownFunctionError(QueryError):
    """The function does not exist, is not offered, or does not take these arguments."""


class ReadOnlyError(QueryError):
    """The query would write, or reach beyond the hub."""


class BadValueError(QueryError):
    """A value does not cast, or is out of range."""


class StoppedError(LimitError):
    """The query ran out of time, or its caller cancelled it."""

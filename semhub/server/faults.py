"""Our errors as HTTP responses, in the shape that GraphQL's clients read or else MarkLogic's."""

from http import HTTPStatus

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response

from semhub.model.errors import SemhubError
from semhub.server.graphql.errors import extensions_of

_STATUS = {
    "UNAUTHENTICATED": HTTPStatus.UNAUTHORIZED,
    "FORBIDDEN": HTTPStatus.FORBIDDEN,
    "NOT_FOUND": HTTPStatus.NOT_FOUND,
    "RETIRED": HTTPStatus.GONE,
    "NOT_ACCEPTABLE": HTTPStatus.NOT_ACCEPTABLE,
    "UNSUPPORTED_MEDIA_TYPE": HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
    "OUTDATED": HTTPStatus.CONFLICT,
    "STORE_UNAVAILABLE": HTTPStatus.SERVICE_UNAVAILABLE,
}


def status_of(fault: SemhubError) -> HTTPStatus:
    return _STATUS.get(fault.code, HTTPStatus.BAD_REQUEST)


def fault_response(connection: HTTPConnection, fault: Exception) -> Response:
    assert isinstance(fault, SemhubError)  # Starlette picks the handler by this type.
    status = status_of(fault)
    headers = {"WWW-Authenticate": 'Basic realm="semhub"'} if status is HTTPStatus.UNAUTHORIZED else {}
    if connection.scope["path"] == "/graphql":
        error = {"message": str(fault), "extensions": extensions_of(fault)}
        return JSONResponse({"errors": [error]}, status, headers)
    body = {
        "statusCode": status.value,
        "status": status.phrase,
        "messageCode": fault.code,
        "message": str(fault),
    }
    return JSONResponse({"errorResponse": body}, status, headers)

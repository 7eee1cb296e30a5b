"""Our errors as HTTP responses, in one shape: the one that MarkLogic's clients read."""

from http import HTTPStatus

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response

from semhub.model.errors import SemhubError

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


def fault_response(_: HTTPConnection, fault: Exception) -> Response:
    assert isinstance(fault, SemhubError)  # Starlette picks the handler by this type.
    status = status_of(fault)
    body = {
        "statusCode": status.value,
        "status": status.phrase,
        "messageCode": fault.code,
        "message": str(fault),
    }
    headers = {"WWW-Authenticate": 'Basic realm="semhub"'} if status is HTTPStatus.UNAUTHORIZED else {}
    return JSONResponse({"errorResponse": body}, status, headers)

"""MCP's Streamable HTTP transport, with JSON answers and no session."""

from functools import partial
from urllib.parse import urlsplit

import mcp_types as mcp
import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import validate_host
from django.views.decorators.csrf import csrf_exempt

from searchsite.accounts import limits
from searchsite.web import search_counts
from searchsite.web.mcp.caller import Caller
from searchsite.web.mcp.protocol import WITH_A_HANDSHAKE, Message, RpcError, respond
from searchsite.web.viewers import viewer_of

STATUSES = {mcp.METHOD_NOT_FOUND: 404, mcp.INTERNAL_ERROR: 500}
ERRORS_OF_A_METHOD = (mcp.METHOD_NOT_FOUND, mcp.INVALID_PARAMS, mcp.INTERNAL_ERROR)


@csrf_exempt
def endpoint(request: HttpRequest) -> HttpResponse:
    if not _is_own_origin(request):
        return _refusal(403, "A page of another origin may not call this server.")
    if request.method != "POST":
        return HttpResponse(status=405, headers={"Allow": "POST"})
    if request.content_type != "application/json":
        return _refusal(415, "Send the message as application/json.")
    caller = Caller(partial(viewer_of, request), limits.visitor_of(request), partial(search_counts.count, request))
    if (response := respond(request.body, caller, request.headers)) is None:
        return HttpResponse(status=202)
    error = response.get("error") if isinstance(response, dict) else None
    return _as_json(response, _status_of(error["code"], request) if error else 200)


def _is_own_origin(request: HttpRequest) -> bool:
    """After DNS rebinding, Origin and Host agree. So the name must also be one that was configured, not just `*`."""
    origin = request.headers.get("Origin")
    if origin is None or origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    if origin != f"{request.scheme}://{request.get_host()}":
        return False
    name = urlsplit(origin).hostname or ""
    return validate_host(f"[{name}]" if ":" in name else name, set(settings.ALLOWED_HOSTS) - {"*"})


def _status_of(code: int, request: HttpRequest) -> int:
    """Clients of the versions with a handshake take 404 to mean that their session has ended."""
    has_a_handshake = request.headers.get("MCP-Protocol-Version", WITH_A_HANDSHAKE[0]) in WITH_A_HANDSHAKE
    return 200 if has_a_handshake and code in ERRORS_OF_A_METHOD else STATUSES.get(code, 400)


def _refusal(status: int, message: str) -> HttpResponse:
    return _as_json(RpcError(mcp.INVALID_REQUEST, message).response(), status)


def _as_json(message: Message | list[Message], status: int) -> HttpResponse:
    return HttpResponse(orjson.dumps(message), "application/json", status=status)

"""MCP's JSON-RPC messages, whichever way they travel. No state is kept between them."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import mcp_types as mcp
import orjson
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from searchsite import VERSION
from searchsite.startup import as_fault
from searchsite.web.mcp.caller import Caller
from searchsite.web.mcp.tools import INSTRUCTIONS, TOOLS

logger = logging.getLogger(__name__)

Message = dict[str, Any]
# From 2026-07-28 on there is no `initialize`: each request names its version in `_meta`.
WITH_A_HANDSHAKE = HANDSHAKE_PROTOCOL_VERSIONS[::-1]
VERSIONS = ("2026-07-28", *WITH_A_HANDSHAKE)
WITH_BATCHES, LARGEST_BATCH = "2025-03-26", 20  # a client that names no version counts as this one
NEWER_THAN_THE_HANDSHAKE = {"result_type", "ttl_ms", "cache_scope"}
SERVER = {"name": "orbweave", "title": "Orbweave", "version": VERSION}
OFFER: Message = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
CACHING: Message = {"ttl_ms": 3_600_000, "cache_scope": "public"}


class RpcError(Exception):
    """A fault in the message. A tool's own failure is a result, so that the model reads it and can try again."""

    def __init__(self, code: int, message: str, **data: object) -> None:
        self.error = mcp.ErrorData(code=code, message=message, data=data or None)

    def response(self, request_id: object = None) -> Message:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error.model_dump(exclude_none=True)}


def respond(body: bytes, caller: Caller, headers: Mapping[str, str] | None = None) -> Message | list[Message] | None:
    """None for notifications and responses, which get no answer. `headers` are HTTP's."""
    try:
        sent = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        return RpcError(mcp.PARSE_ERROR, f"The message is not JSON: {error}").response()
    if not isinstance(sent, list) or (headers or {}).get("MCP-Protocol-Version", WITH_BATCHES) != WITH_BATCHES:
        return _respond_to_one(sent, caller, headers)
    if not 1 <= len(sent) <= LARGEST_BATCH:
        return RpcError(mcp.INVALID_REQUEST, f"A batch must have from 1 to {LARGEST_BATCH} messages.").response()
    return [response for each in sent if (response := _respond_to_one(each, caller, headers))] or None


def _respond_to_one(sent: Any, caller: Caller, headers: Mapping[str, str] | None) -> Message | None:
    request = None
    try:
        if not (request := _request_in(sent)):
            _check_supported(headers.get("MCP-Protocol-Version") if headers else None)
            return None
        method, params = request.method, request.params or {}
        has_a_handshake = _version_of(method, params, headers) in WITH_A_HANDSHAKE
        result = _result_of(method, params, caller, has_a_handshake)
    except RpcError as error:
        return error.response(request and request.id)
    result.meta = None if has_a_handshake else {mcp.SERVER_INFO_META_KEY: SERVER}
    unknown = NEWER_THAN_THE_HANDSHAKE if has_a_handshake else None
    fields = result.model_dump(by_alias=True, exclude_none=True, exclude=unknown)
    return {"jsonrpc": "2.0", "id": request.id, "result": fields}


def _request_in(sent: Any) -> mcp.JSONRPCRequest | None:
    with suppress(ValidationError):
        if isinstance(message := mcp.jsonrpc_message_adapter.validate_python(sent), mcp.JSONRPCRequest):
            return message
        if not {"method", "id"} <= sent.keys():  # else it is a request with a wrong id
            return None
    fault = 'Send one object, with "jsonrpc": "2.0", a method, an id that is a string or an integer, and any params.'
    raise RpcError(mcp.INVALID_REQUEST, fault)


def _version_of(method: str, params: Message, headers: Mapping[str, str] | None) -> str:
    if not isinstance(meta := params.get("_meta") or {}, dict):
        raise RpcError(mcp.INVALID_PARAMS, "params._meta must be an object.")
    in_header = headers.get("MCP-Protocol-Version") if headers else None
    if (version := meta.get(mcp.PROTOCOL_VERSION_META_KEY)) is None:
        _check_supported(in_header)
        if in_header is None or in_header in WITH_A_HANDSHAKE:
            return in_header or WITH_A_HANDSHAKE[0]
    if not isinstance(version, str) or not isinstance(meta.get(mcp.CLIENT_CAPABILITIES_META_KEY), dict):
        needed = f"{mcp.PROTOCOL_VERSION_META_KEY} and {mcp.CLIENT_CAPABILITIES_META_KEY}"
        raise RpcError(mcp.INVALID_PARAMS, f"params._meta must have {needed}.")
    if headers is not None:
        mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        for name, value in (mirrored | ({"Mcp-Name": params.get("name")} if method == "tools/call" else {})).items():
            if headers.get(name) != value:
                raise RpcError(mcp.HEADER_MISMATCH, f"The {name} header must say what the body does.")
    _check_supported(version)
    return version


def _check_supported(version: str | None) -> None:
    if version is not None and version not in VERSIONS:
        message = f"This version of the protocol is not supported. Use one of {', '.join(VERSIONS)}."
        raise RpcError(mcp.UNSUPPORTED_PROTOCOL_VERSION, message, supported=VERSIONS, requested=version[:40])


def _result_of(method: str, params: Message, caller: Caller, has_a_handshake: bool) -> mcp.Result:
    match method:
        case "initialize" if has_a_handshake:
            version = asked if (asked := params.get("protocolVersion")) in WITH_A_HANDSHAKE else WITH_A_HANDSHAKE[0]
            return mcp.InitializeResult.model_validate(OFFER | {"protocolVersion": version, "serverInfo": SERVER})
        case "ping" if has_a_handshake:
            return mcp.EmptyResult()
        case "server/discover" if not has_a_handshake:
            return mcp.DiscoverResult(supported_versions=list(VERSIONS), **OFFER, **CACHING)
        case "tools/list":
            return mcp.ListToolsResult(tools=[tool.definition(name) for name, tool in TOOLS.items()], **CACHING)
        case "tools/call":
            return _call(params.get("name"), params.get("arguments") or {}, caller)
    raise RpcError(mcp.METHOD_NOT_FOUND, f"There is no method {method[:60]!r}. This server has only tools.")


def _call(name: object, arguments: object, caller: Caller) -> mcp.CallToolResult:
    if not isinstance(name, str) or name not in TOOLS or not isinstance(arguments, dict):
        raise RpcError(mcp.INVALID_PARAMS, f"name must be one of {', '.join(TOOLS)}, and arguments an object.")
    try:
        text, structured = TOOLS[name].call(arguments, caller)
    except Exception as error:
        if not (fault := as_fault(error)):
            logger.exception("The tool %s failed", name)
            raise RpcError(mcp.INTERNAL_ERROR, "The tool failed. The server's log has the cause.") from None
        text, structured = str(fault), None
        if fault is not error:
            logger.error("%s", fault)  # it may name the server's files and hosts
            text = "The database or the index is busy or away. Try again in a moment."
    return mcp.CallToolResult(
        content=[mcp.TextContent(text=text)], structured_content=structured, is_error=structured is None
    )

"""MCP's JSON-RPC messages, whichever way they travel. No state is kept between them."""

import logging
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import orjson

from searchsite import VERSION
from searchsite.errors import OrbweaveError
from searchsite.startup import as_fault
from searchsite.web.mcp.caller import Caller
from searchsite.web.mcp.tools import INSTRUCTIONS, TOOLS

logger = logging.getLogger(__name__)

Message = dict[str, Any]
# From 2026-07-28 on there is no `initialize`: each request names its version in `_meta`.
WITH_A_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
VERSIONS = ("2026-07-28", *WITH_A_HANDSHAKE)
META = "io.modelcontextprotocol/"
SERVER = {"name": "orbweave", "title": "Orbweave", "version": VERSION}
OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
CACHING = {"ttlMs": 3_600_000, "cacheScope": "public"}


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    HEADER_MISMATCH = -32020
    UNSUPPORTED_VERSION = -32022


class RpcError(Exception):
    """A fault in the message. A tool's own failure is a result, so that the model reads it and can try again."""

    def __init__(self, code: Code, message: str, **data: object) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})

    def response(self, request_id: object = None) -> Message:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


def respond(body: bytes, caller: Caller, headers: Mapping[str, str] | None = None) -> Message | None:
    """None for a notification or a response, which get no answer. `headers` are HTTP's."""
    request_id = None
    try:
        message = _parsed(body)
        request_id, params = message.get("id"), message.get("params") or {}
        if request_id is None or "method" not in message:
            _check_supported(headers.get("MCP-Protocol-Version") if headers else None)
            return None
        if not isinstance(params, dict) or not isinstance(params.get("_meta") or {}, dict):
            raise RpcError(Code.INVALID_PARAMS, "params and its _meta must be objects.")
        if _version_of(message["method"], params, headers) in WITH_A_HANDSHAKE:
            result = _with_a_handshake(message["method"], params, caller)
        else:
            result = _without_a_handshake(message["method"], params, caller)
            result |= {"resultType": "complete", "_meta": {f"{META}serverInfo": SERVER}}
    except RpcError as error:
        return error.response(request_id)
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def _parsed(body: bytes) -> Message:
    try:
        message = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise RpcError(Code.PARSE_ERROR, f"The message is not JSON: {error}") from None
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise RpcError(Code.INVALID_REQUEST, 'Send one JSON-RPC object, with "jsonrpc": "2.0". Batches are not taken.')
    is_response = "method" not in message and ("result" in message or "error" in message)
    if not is_response and (type(message.get("method")) is not str or type(message.get("id", 0)) not in (str, int)):
        raise RpcError(Code.INVALID_REQUEST, "method must be a string, and id a string or an integer.")
    return message


def _version_of(method: str, params: Message, headers: Mapping[str, str] | None) -> str:
    meta = params.get("_meta") or {}
    in_header = headers.get("MCP-Protocol-Version") if headers else None
    if (version := meta.get(f"{META}protocolVersion")) is None:
        _check_supported(in_header)
        if in_header is None or in_header in WITH_A_HANDSHAKE:
            return in_header or WITH_A_HANDSHAKE[0]
    if not isinstance(version, str) or not isinstance(meta.get(f"{META}clientCapabilities"), dict):
        raise RpcError(Code.INVALID_PARAMS, f"params._meta must have {META}protocolVersion and clientCapabilities.")
    if headers is not None:
        mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        for name, value in (mirrored | ({"Mcp-Name": params.get("name")} if method == "tools/call" else {})).items():
            if headers.get(name) != value:
                raise RpcError(Code.HEADER_MISMATCH, f"The {name} header must say what the body does.")
    _check_supported(version)
    return version


def _check_supported(version: str | None) -> None:
    if version is not None and version not in VERSIONS:
        message = f"This version of the protocol is not supported. Use one of {', '.join(VERSIONS)}."
        raise RpcError(Code.UNSUPPORTED_VERSION, message, supported=VERSIONS, requested=version[:40])


def _with_a_handshake(method: str, params: Message, caller: Caller) -> Message:
    if method == "initialize":
        version = asked if (asked := params.get("protocolVersion")) in WITH_A_HANDSHAKE else WITH_A_HANDSHAKE[0]
        return OFFER | {"protocolVersion": version, "serverInfo": SERVER}
    return {} if method == "ping" else _tools_method(method, params, caller)


def _without_a_handshake(method: str, params: Message, caller: Caller) -> Message:
    if method == "server/discover":
        return OFFER | CACHING | {"supportedVersions": VERSIONS}
    return _tools_method(method, params, caller) | (CACHING if method == "tools/list" else {})


def _tools_method(method: str, params: Message, caller: Caller) -> Message:
    if method == "tools/list":
        return {"tools": [tool.definition(name) for name, tool in TOOLS.items()]}
    if method != "tools/call":
        raise RpcError(Code.METHOD_NOT_FOUND, f"There is no method {method[:60]!r}. This server has only tools.")
    name, arguments = params.get("name"), params.get("arguments") or {}
    if not isinstance(name, str) or name not in TOOLS or not isinstance(arguments, dict):
        raise RpcError(Code.INVALID_PARAMS, f"name must be one of {', '.join(TOOLS)}, and arguments an object.")
    try:
        text, structured = TOOLS[name].call(arguments, caller)
    except Exception as error:
        if not (fault := as_fault(error)):
            logger.exception("The tool %s failed", name)
            raise RpcError(Code.INTERNAL_ERROR, "The tool failed. The server's log has the cause.") from None
        return {"content": [{"type": "text", "text": _advice(fault, error)}], "isError": True}
    return {"content": [{"type": "text", "text": text}], "structuredContent": structured, "isError": False}


def _advice(fault: OrbweaveError, error: Exception) -> str:
    if fault is error:
        return str(fault)
    logger.error("%s", fault)  # it may name the server's files and hosts
    return "The database or the index is busy or away. Try again in a moment."

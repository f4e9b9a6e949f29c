import io
import json

from django.test import override_settings
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.corpus.viewers import STRANGER
from searchsite.web.mcp import stdio
from searchsite.web.mcp.caller import Caller
from searchsite.web.mcp.protocol import VERSIONS, respond
from searchsite.web.mcp.tools import TOOLS
from tests.web.mcp.calls import post, request
from tests.web.pages import idle_site
from tests.web.visitors import visitor

META = "io.modelcontextprotocol/"
NEWEST = {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {}}
NEWEST_HEADERS = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": "tools/list"}


def error_of(response):
    return response.status_code, response.json()["error"]["code"]


def test_the_handshake_agrees_on_a_version_and_starts_no_session(orbweave):
    answers = [post(request("initialize", protocolVersion=asked)) for asked in ("2025-06-18", "1999-01-01")]

    assert [each.json()["result"]["protocolVersion"] for each in answers] == ["2025-06-18", "2025-11-25"]
    assert ("Mcp-Session-Id" in answers[0], len(answers[0].cookies)) == (False, 0)
    assert post(request("ping")).json() == {"jsonrpc": "2.0", "id": 7, "result": {}}


def test_notifications_and_responses_get_no_answer(orbweave):
    for message in ({"method": "notifications/initialized"}, {"method": "tools/list"}, {"id": 1, "result": {}}):
        response = post({"jsonrpc": "2.0"} | message)

        assert (response.status_code, response.content) == (202, b"")


def test_only_json_is_taken_and_only_by_post(orbweave):
    for response in (visitor().get("/mcp"), visitor().delete("/mcp")):
        assert (response.status_code, response["Allow"], "POST" in response.json()["detail"]) == (405, "POST", True)
    assert visitor().post("/mcp", {"method": "ping"}).status_code == 415


def test_a_fault_in_a_message_has_its_code(orbweave):
    assert error_of(post("{")) == (400, -32700)
    for message in (
        [],
        [request("ping")] * 21,
        {"id": 1, "method": "ping"},
        request("ping") | {"id": None},
        request(3),
    ):
        assert error_of(post(message)) == (400, -32600)
    assert error_of(post(request("resources/list"))) == (200, -32601)
    assert error_of(post(request("tools/call", name="add_site"))) == (200, -32602)
    unsupported = post(request("ping"), MCP_Protocol_Version="1999-01-01")
    assert error_of(unsupported) == (400, -32022)
    assert unsupported.json()["error"]["data"] == {"supported": list(VERSIONS), "requested": "1999-01-01"}


def test_a_batch_is_answered_in_the_one_version_that_has_them(orbweave):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [request("ping"), notification, request("resources/list") | {"id": 8}, 1]

    for headers in ({}, {"MCP_Protocol_Version": "2025-03-26"}):
        answers = [(each["id"], each.get("error", {}).get("code")) for each in post(batch, **headers).json()]
        assert answers == [(7, None), (8, -32601), (None, -32600)]
    assert post([notification]).status_code == 202
    assert error_of(post(batch, MCP_Protocol_Version="2025-06-18")) == (400, -32600)


def test_on_standard_input_a_cancelled_request_gets_no_answer(orbweave):
    def cancelling(request_id):
        return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}}

    idle_site()  # and no worker, so a lookup waits
    waiting, output = request("tools/call", name="look_for", arguments={"word": "walrus"}), io.BytesIO()
    batch = [request("ping") | {"id": "a"}, request("ping") | {"id": "b"}, cancelling("a")]
    messages = [waiting, cancelling(99), cancelling([]), cancelling(7), batch]

    stdio.serve([json.dumps(each).encode() for each in messages], output, Caller(lambda: STRANGER, "somebody"))

    assert list(map(json.loads, output.getvalue().splitlines())) == [[{"jsonrpc": "2.0", "id": "b", "result": {}}]]


def test_the_newest_version_needs_headers_that_agree_with_the_body(orbweave):
    listing = request("tools/list", _meta=NEWEST)

    assert post(listing, **NEWEST_HEADERS).json()["result"]["resultType"] == "complete"
    assert error_of(post(listing)) == (400, -32020)
    assert error_of(post(listing, **NEWEST_HEADERS | {"Mcp_Method": "tools/call"})) == (400, -32020)
    assert error_of(post(request("tools/list"), **NEWEST_HEADERS)) == (400, -32602)
    assert error_of(post(request("a", _meta=NEWEST), **NEWEST_HEADERS | {"Mcp_Method": "a"})) == (404, -32601)


def test_only_the_sites_own_origin_is_answered(orbweave):
    def status(origin, host="localhost"):
        return post(request("ping"), Origin=origin, Host=host).status_code

    assert (status("http://localhost"), status("http://[::1]:8000", "[::1]:8000")) == (200, 200)
    assert {status(origin) for origin in ("https://other.example", "http://localhost:81", "null", "")} == {403}
    with override_settings(ALLOWED_HOSTS=["*"]):
        assert status("http://rebound.example", "rebound.example") == 403


def test_every_tool_describes_its_arguments_and_its_result():
    for name, tool in TOOLS.items():
        schemas = [tool.definition(name).input_schema, tool.definition(name).output_schema]
        schemas += [inner for schema in schemas for inner in schema.get("$defs", {}).values()]

        assert all(field["description"] for schema in schemas for field in schema["properties"].values())


ANYTHING = st.sampled_from([None, True, 1, 1.5, "", "x", [], [1], {}, {"a": []}])
PARAMS = st.dictionaries(st.sampled_from(["name", "arguments", "protocolVersion", "_meta"]), ANYTHING | st.just(NEWEST))


@settings(max_examples=200)
@given(
    method=st.sampled_from(["initialize", "server/discover", "tools/call"]) | ANYTHING,
    request_id=ANYTHING,
    params=PARAMS | ANYTHING,
)
def test_any_request_gets_a_result_or_an_error(method, request_id, params):
    body = json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}).encode()

    response = respond(body, Caller(lambda: STRANGER, "somebody"))

    assert ("result" in response) != ("error" in response)

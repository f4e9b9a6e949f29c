"""The official client checks each answer against the protocol, and each result against its tool's schema."""

import asyncio
import json
import subprocess
import sys
import threading

import pytest
from django.contrib.auth.models import User
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from mcp import Client, StdioServerParameters

from searchsite.config import ROOT
from searchsite.corpus.models import Site
from searchsite.wsgi import application
from tests.support.corpus import ORIGIN
from tests.web.mcp.calls import request
from tests.web.pages import idle_site, store_news, store_shore

COMMAND = [sys.executable, str(ROOT / "manage.py"), "mcp"]


@pytest.fixture
def endpoint(orbweave):
    with ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler) as server:
        server.set_app(application)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()


def converse(server, calls, mode="auto"):
    async def conversation():
        async with Client(server, mode=mode) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert names == ["search", "read", "sources", "look_for"]
            return client.protocol_version, [await client.call_tool(*call) for call in calls]

    return asyncio.run(conversation())


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_over_http(endpoint, mode, version):
    store_shore()
    store_news()
    calls = [("search", {"query": "crab storm"}), ("read", {"url": ORIGIN + "/kelp"}), ("sources", {}), ("read", {})]

    agreed, (found, page, sources, wrong) = converse(endpoint, calls, mode)

    assert agreed == version
    assert {each.get("published") for each in found.structured_content["results"]} == {None, "2025-03-01"}
    assert "An otter sleeps" in page.structured_content["markdown"]
    assert "herald.example" in sources.content[0].text
    assert wrong.is_error


def test_on_standard_input_with_no_worker_look_for_crawls_by_itself(orbweave, site):
    site.page("/", links=[("/new", "walrus")])
    site.page("/new", "A walrus came ashore.")
    idle_site(site.url(), delay=0)
    server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=orbweave.environment)
    search = ("search", {"query": "walrus ashore"})

    _, (before, crawled, after) = converse(server, [search, ("look_for", {"word": "walrus"}), search])

    assert before.structured_content["total"] == 0
    assert crawled.structured_content["state"] == "done"
    assert "A walrus came ashore." in crawled.content[0].text
    assert after.structured_content["results"][0]["link"] == site.url("/new")


def test_standard_input_sees_everything_unless_told_a_user_and_prints_only_answers(orbweave):
    store_news()
    herald = Site.objects.get(seed="https://herald.example/")
    herald.visible = "press"
    herald.save()
    User.objects.create_user("ada")
    lines = ["not JSON", "", json.dumps(request("tools/call", name="sources"))]

    def sources(*options):
        output = subprocess.check_output([*COMMAND, *options], input="\n".join(lines), text=True)
        answers = {answer["id"]: answer for answer in map(json.loads, output.splitlines())}
        assert answers[None]["error"]["code"] == -32700
        return [source["name"] for source in answers[7]["result"]["structuredContent"]["sources"]]

    assert sources() == ["courier.example", "herald.example"]
    assert sources("--user", "ada") == ["courier.example"]

import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Page
from searchsite.corpus.states import State
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.search.refresh import refresh_all
from tests.support.corpus import ORIGIN, outcome_of
from tests.support.web_server import filler, page_html
from tests.web.visitors import main_text, visitor

KILN = ORIGIN + "/kiln"
STEPS = '<h2 id="stéps">Steps</h2><ol><li>Unplug the kiln<li>Wait</ol><h2 id="care">Care</h2><p>Dust it.'


def store_kiln(body=STEPS, path="/kiln", **directives):
    outcome = outcome_of(path, page_html(path, body, title="Kilns"))
    outcome.document = replace(outcome.document, **directives)
    write(outcome)


def write(outcome):
    with writing():
        ingest([outcome])
    refresh_all()


def refusal(**parameters):
    response = visitor().get("/api/read", {"url": KILN} | parameters)
    return response.status_code, response.json()["detail"]


def test_a_page_is_read_whole_or_by_section(orbweave):
    store_kiln()
    steps = "## Steps\n\n1. Unplug the kiln\n2. Wait"

    whole = orbweave.api("read", url=KILN + "#no-such-anchor")

    assert (whole["url"], whole["title"], whole["section"], whole["parts"]) == (KILN, "Kilns", "", 1)
    assert whole["markdown"].endswith(steps + "\n\n## Care\n\nDust it.")
    assert [each["anchor"] for each in whole["sections"]] == ["stéps", "care"]
    for asked in ({"url": KILN + "#st%C3%A9ps"}, {"url": KILN, "section": "steps"}):
        assert orbweave.api("read", **asked)["markdown"] == steps


def test_a_long_page_comes_in_parts_that_its_sections_name(orbweave):
    store_kiln("".join(f"<h2>Step {n}</h2><p>{filler(n)}" for n in range(12)))

    first = orbweave.api("read", url=KILN, max_tokens=400)
    parts = [orbweave.api("read", url=KILN, max_tokens=400, part=n + 1)["markdown"] for n in range(first["parts"])]

    assert len(parts) > 3
    assert "\n\n".join(parts) == orbweave.api("read", url=KILN)["markdown"]
    assert all(f"## {each['title']}\n" in parts[each["part"] - 1] for each in first["sections"])


def test_a_stored_redirect_is_followed(orbweave):
    store_kiln()
    write(Outcome(ORIGIN + "/oven", State.REDIRECT, status=301, target=KILN))

    assert orbweave.api("read", url=ORIGIN + "/oven")["url"] == KILN


def test_a_refusal_says_what_to_ask_instead(orbweave):
    store_kiln()

    assert refusal(section="glaze") == (
        400,
        "The page has no such section. Leave section out, or give one of: stéps; care",
    )
    assert refusal(part=2) == (400, "part must be from 1 to 1, with this max_tokens.")
    assert refusal(max_tokens=1)[0] == 400
    assert {refusal(url=url)[0] for url in (ORIGIN + "/other", "kiln", "")} == {404}


@pytest.mark.parametrize("directive", [{"noarchive": True}, {"max_snippet": 0}, {"max_snippet": 50}])
def test_a_page_that_limits_copies_is_not_read(orbweave, directive):
    store_kiln(**directive)

    assert refusal() == (403, f"This page forbids showing a copy of it. Open it at {KILN} instead.")


def test_text_that_may_not_be_quoted_and_a_page_that_has_expired_are_left_out(orbweave):
    store_kiln("<p>The kiln costs <span data-nosnippet>ninety pounds</span> a year.")

    assert orbweave.api("read", url=KILN)["markdown"].endswith("The kiln costs a year.")
    Page.objects.update(unavailable_after=timezone.now() - timedelta(seconds=1))
    assert refusal()[0] == 404


def test_the_openapi_document_describes_everything_and_the_api_page_shows_it(orbweave):
    document = orbweave.api("openapi.json")
    operations = {each["operationId"]: each for methods in document["paths"].values() for each in methods.values()}
    parameters = {f"{name}({p['name']})": p for name, each in operations.items() for p in each["parameters"]}
    shapes = document["components"]["schemas"]
    fields = {f"{name}.{field}": facts for name in shapes for field, facts in shapes[name]["properties"].items()}
    everything = operations | parameters | fields

    page = main_text(visitor().get("/api/docs"))

    assert len(operations) == sum(map(len, document["paths"].values()))
    assert [name for name in operations if not re.fullmatch("[a-z_]{3,16}", name)] == []
    assert [name for name, each in everything.items() if not each.get("description")] == []
    assert [name for name, each in everything.items() if " ".join(each["description"].split()) not in page] == []

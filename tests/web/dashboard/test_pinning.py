"""“Pinned” is said only of a pin that shows."""

import pytest
from django.urls import reverse

from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.viewers import OPERATOR
from searchsite.search import engine
from searchsite.search.models import Pin
from tests.operations.test_sites_file import run
from tests.sources.passes import add, run_pass
from tests.sources.test_pushed import Desk
from tests.support.corpus import ORIGIN, store
from tests.web.visitors import main_text, operator, signed_in

PAGES = {"/leave": "<title>Leave</title><p>Annual leave is 28 days.", "/otter": "<title>Otters</title><p>An otter."}


def curate(client, query, url):
    return main_text(client.post(reverse("curate"), {"q": query, "action": "pin", "url": url}, follow=True))


def in_the_admin(client, query, url):
    return client.post("/admin/search/pin/add/", {"query": query, "url": url}, follow=True).text


def pinned(query):
    return [result.title for result in engine.search(query, viewer=OPERATOR).results if result.pinned]


@pytest.mark.parametrize("pin", [curate, in_the_admin])
def test_a_pin_that_would_not_show_is_refused(orbweave, pin):
    registry.remember([Seed(ORIGIN + "/hr/")], None, {"visible": "hr"})
    store(PAGES | {"/hr/pay": "<p>Bands."})
    staff = signed_in("ann", "add_pin", "view_pin", is_staff=True)

    for path in ("/laeve", "/hr/pay"):
        assert "No indexed page has this URL" in pin(staff, "annual leave", ORIGIN + path)
    assert "leave that page out" in pin(staff, '"annual leave"', ORIGIN + "/otter")
    pin(staff, "annual -otter", ORIGIN + "/otter")
    assert not Pin.objects.exists()

    pin(staff, '"annual leave"', ORIGIN + "/leave")
    assert pinned('"annual leave"') == ["Leave"]


def test_a_sources_document_is_pinned_by_its_link_or_by_its_file(orbweave, tmp_path):
    Desk().fill(**{key: {"url": f"https://desk.example/faq#{key}"} for key in "ab"}, c={})
    (tmp_path / "plan.md").write_text("# Plan\n\nThe otter moves in May.")
    run_pass(add(str(tmp_path)))
    staff = operator()
    [file] = staff.get("/api/search", {"q": "otter"}).json()["results"]

    for url in ("https://desk.example/faq#b", "https://desk.example/?id=c&a=1", file["url"]):
        assert "Pinned for" in curate(staff, "walrus", url)

    assert ("/files/" in file["url"], pinned("walrus")) == (True, ["b", "c", "Plan"])
    (tmp_path / "sites.toml").write_text(run("export"))
    assert run("apply", str(tmp_path / "sites.toml")) == "Nothing to change.\n"


def test_the_file_of_sites_names_a_new_pin_that_shows_nothing(orbweave, tmp_path):
    store(PAGES)
    file = tmp_path / "sites.toml"
    file.write_text("".join(f'[[pin]]\nquery = "holiday"\nurl = "{ORIGIN}{path}"\n' for path in ("/leave", "/laeve")))

    said = run("apply", str(file))

    assert ("/laeve shows nothing" in said, "/leave shows nothing" in said) == (True, False)

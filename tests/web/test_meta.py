from urllib.robotparser import RobotFileParser
from xml.etree import ElementTree

from tests.web.visitors import links, texts, visitor


def test_a_browser_can_add_the_engine(orbweave):
    description = visitor().get(links(visitor().get("/"), "link[rel=search]")[0])

    template = ElementTree.fromstring(description.content).find("{*}Url").get("template")

    assert description["Content-Type"] == "application/opensearchdescription+xml"
    assert template == "http://localhost/search?q={searchTerms}"


def test_other_crawlers_are_kept_from_searching(orbweave):
    robots = RobotFileParser()
    robots.parse(visitor().get("/robots.txt").text.splitlines())

    assert not robots.can_fetch("any", "/search?q=otter")
    assert robots.can_fetch("any", "/sample/index.html")


def test_a_wrong_address_gets_a_page_with_a_search_box(orbweave):
    page = visitor().get("/nothing")

    assert (page.status_code, texts(page, "h1"), texts(page, ".box button")) == (
        404,
        ["There is no such page"],
        ["Search"],
    )


def test_a_public_address_makes_the_deployment_check_clean(orbweave):
    orbweave.set(public_url="https://search.example.org")

    assert "no issues" in orbweave.manage("check", "--deploy", "--fail-level", "WARNING").out

from datetime import timedelta

from django.utils import timezone

from searchsite.corpus.models import Change, Link, Page, Url
from searchsite.corpus.writing import content
from searchsite.reasons import Reason
from searchsite.search.refresh import refresh_all
from tests.support.web_server import Answer, filler


def stored(site):
    pages = Page.objects.values_list("url__address", "content")
    return {address.removeprefix(site.origin): content.decode("", encoded) for address, encoded in pages}


def wiki_page(site, path, links=""):
    footer = f"<div>{path[1:]}.txt · Last modified: 2025/03/04 10:{len(path):02} by ada</div>"
    site.answers[path] = Answer(f"<title>{path}</title><div><p>{filler(path)}</p>{links}</div>{footer}")


def test_a_sites_frame_is_the_same_in_any_order_and_a_recrawl_rewrites_nothing(new_installation, site):
    paths = ["/" + "p" * length for length in range(1, 7)]
    wiki_page(site, "/", "".join(f'<a href="{path}">{filler(path, 3)}</a>' for path in paths))
    for path in paths:
        wiki_page(site, path)
    in_steps, at_once = new_installation(), new_installation()

    in_steps.crawl(seeds=site.url(), pages=2)
    in_steps.activate()
    assert all(document.repeated == [] for document in stored(site).values())
    in_steps.crawl(seeds=site.url(), pages=100)
    first = stored(site)
    at_once.crawl(seeds=site.url())
    at_once.activate()

    assert stored(site) == first
    assert [("modified" in document.main_text(), len(document.repeated)) for document in first.values()] == [
        (False, 1)
    ] * 7
    assert "modified" not in at_once.api("search", q="ppp")["results"][0]["snippet"]
    changes = Change.objects.count()
    at_once.crawl(seeds=site.url())
    assert (Change.objects.count(), stored(site)) == (changes, first)


def test_new_selectors_apply_to_pages_that_have_not_changed(orbweave, site):
    site.answers["/"] = Answer(
        '<p>Outside</p><div id="text"><p>Otter</p><p class="offer">Buy</p></div>', headers={"ETag": '"1"'}
    )
    orbweave.crawl(seeds=site.url())
    assert stored(site)["/"].main_text() == "Outside\nOtter\nBuy"

    orbweave.crawl(seeds=site.url(), content="#text", ignore=".offer")

    assert stored(site)["/"].main_text() == "Otter"


def test_directives_are_stored_and_a_page_leaves_when_its_time_comes(orbweave, site, monkeypatch):
    tomorrow = timezone.now().replace(microsecond=0) + timedelta(days=1)
    site.page("/", links=["/short", "/notes.txt", "/over", "/offer"])
    site.page("/short", head='<meta name="robots" content="max-snippet:40">')
    site.answers["/notes.txt"] = Answer("Notes", type="text/plain", headers={"X-Robots-Tag": "nosnippet, noarchive"})
    site.page("/over", "otter", headers={"X-Robots-Tag": "unavailable_after: 25 Jun 2010 15:00:00 PST"})
    site.page("/offer", "otter", ["/terms"], head=f'<meta name="robots" content="unavailable_after: {tomorrow}">')
    site.page("/terms")
    orbweave.crawl(seeds=site.url())
    documents = stored(site)
    limits = [(documents[path].max_snippet, documents[path].noarchive) for path in ("/", "/short", "/notes.txt")]
    assert limits == [(None, False), (40, False), (0, True)]
    assert orbweave.search("otter") == ["/offer"]

    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    refresh_all()

    assert orbweave.search("otter") == []
    assert Url.objects.filter(reason_code=Reason.EXPIRED).count() == 2
    assert Link.objects.filter(target__address=site.url("/terms")).exists()


def test_text_is_main_again_once_the_site_no_longer_repeats_it(on_each_database, site):
    paths = ["/a", "/bb", "/ccc", "/dddd"]
    site.page("/", links=paths)
    for path in paths:
        wiki_page(site, path)
    on_each_database.crawl(seeds=site.url())
    assert "modified" not in stored(site)["/a"].main_text()

    site.page("/bb")
    on_each_database.crawl(seeds=site.url())

    assert "modified" in stored(site)["/a"].main_text()

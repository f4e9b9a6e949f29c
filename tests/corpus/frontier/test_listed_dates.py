from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from searchsite.corpus.frontier.protocol import Lead, Visit
from searchsite.corpus.states import Role, SiteKind, State, Via
from searchsite.corpus.writing.outcomes import Outcome
from tests.corpus.frontier.by_hand import HandFedSite
from tests.support.corpus import ORIGIN, outcome_of
from tests.support.web_server import page_html

PUBLISHED = datetime(2024, 5, 1, 9, 30, tzinfo=UTC)


def listing(*paths, **dates):
    def answer(ticket):
        entries = [Lead(ORIGIN + path, ticket.url, Via.LISTING, **dates) for path in paths]
        return Visit(ticket, Outcome(ticket.url, State.SKIPPED, status=200, deliberate=True), entries, True)

    return answer


def with_a_feed(path):
    def answer(ticket):
        found = [Lead(ORIGIN + "/0", ticket.url), Lead(ORIGIN + "/feed", ticket.url, role=Role.LISTING)]
        return Visit(ticket, outcome_of(path, page_html(path)), found)

    return answer


@pytest.mark.parametrize(("announced_on", "dates"), [("/", [True]), ("/1", [False, True])])
def test_an_article_is_read_with_its_feeds_date_whenever_the_feed_is_found(orbweave, announced_on, dates):
    site = HandFedSite(2, SiteKind.NEWS)
    site.answers |= {announced_on: with_a_feed(announced_on), "/feed": listing("/0", published=PUBLISHED)}

    def article(ticket):
        outcome = outcome_of("/0", page_html("/0"))
        outcome.etag = '"1"'
        return outcome

    site.answers["/0"] = article
    tickets = [ticket for batch in site.crawl() for ticket in batch if ticket.url == ORIGIN + "/0"]
    assert [(bool(ticket.listed_at), ticket.etag) for ticket in tickets] == [(dated, "") for dated in dates]
    assert [ticket.etag for batch in site.crawl() for ticket in batch if ticket.url == ORIGIN + "/0"] == ['"1"']


def test_a_page_dated_today_goes_along_with_its_unchanged_sitemap_until_the_day_is_over(orbweave):
    site = HandFedSite(2)
    site.answers["/sitemap.xml"] = listing("/0", modified=timezone.now() + timedelta(hours=5))
    site.crawl()
    site.answers["/sitemap.xml"] = listing()
    site.crawl(full=False)
    assert set(site.asked) & set(site.paths) == {"/0"}
    site.site_url("/0").update(edited_until=timezone.now())
    assert [(site.crawl(full=False), "/0" in site.asked)[1] for _ in range(2)] == [True, False]

from datetime import timedelta

import pytest
from django.utils import timezone

from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import removals
from searchsite.corpus.models import Page, PendingRemoval, Site, SiteStatus, Url
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from tests.corpus.frontier.by_hand import HandFedSite, login_wall, redirect
from tests.support.corpus import store
from tests.support.web_server import page_html


@pytest.fixture
def site(orbweave):
    site = HandFedSite(30)
    site.crawl()
    return site


@pytest.mark.parametrize(("gone", "asked", "left"), [(30, 32, 31), (2, 9, 29)])
def test_a_pass_over_a_few_due_pages_asks_for_more_before_it_removes_them(site, gone, asked, left):
    site.answers |= dict.fromkeys(site.paths[:gone])
    for path in site.paths[:2]:
        site.site_url(path).update(due_at=timezone.now())
    site.crawl(full=False)
    assert (len(site.asked), site.indexed()) == (asked, left)


def test_a_long_pass_removes_pages_once_half_of_the_site_has_answered(site):
    del site.answers["/0"]
    site.begin()
    left = []
    for _ in site.batches():
        with writing():
            removals.apply_early(row := Site.objects.get())
        left += [(len(site.asked) > 16, site.indexed())] if row.status.pass_open else []
    assert set(left) == {(False, 31), (True, 30)}


def test_a_ban_on_a_whole_site_is_obeyed_after_a_day(site):
    site.answers = dict.fromkeys(site.answers, lambda t: Outcome(t.url, State.BLOCKED, "ban", code=Reason.ROBOTS_BAN))
    site.crawl()
    assert (site.indexed(), site.row.status.held_back) == (31, 31)
    SiteStatus.objects.update(held_back_since=timezone.now() - timedelta(hours=25))
    site.crawl()
    assert (site.indexed(), site.row.status.held_back) == (0, 0)


@pytest.mark.parametrize("answer", [login_wall, redirect("/login"), redirect("/door")])
@pytest.mark.parametrize("front_is_open", [False, True])
def test_a_login_wall_hides_pages_and_never_removes_one(site, answer, front_is_open):
    before = dict(site.answers)
    site.answers |= dict.fromkeys(site.paths if front_is_open else before, answer) | dict.fromkeys(
        ("/login", "/door"), login_wall
    )
    for _ in range(2):
        site.crawl()
        Url.objects.update(failures=100)
        assert (site.indexed(), Page.objects.count()) == (int(front_is_open), 31)
        assert (site.row.status.needs_sign_in, "sign" in site.row.status.problem) == (True, True)
    site.answers |= before
    site.crawl()
    assert (site.row.status.needs_sign_in, site.row.status.problem, site.indexed()) == (False, "", 31)


def test_a_wrong_password_is_not_tried_again_soon(site):
    site.answers["/"] = lambda ticket: Outcome(ticket.url, State.FAILED, "refused", code=Reason.WRONG_PASSWORD)
    site.crawl()
    assert (site.row.status.needs_sign_in, site.row.status.due_at > timezone.now() + timedelta(hours=23)) == (
        True,
        True,
    )


def test_a_link_to_a_sign_in_page_is_no_wall(site):
    site.answers |= {"/0": page_html("/0", links=["/login"]), "/login": login_wall}
    site.crawl()
    assert ("/login" in site.asked, site.row.status.needs_sign_in) == (True, False)


def test_an_outside_link_that_was_taken_out_is_forgotten(on_each_database):
    site = HandFedSite(1)
    for links in (["https://example.com/a", "https://example.com/b"], ["https://example.com/a"]):
        site.answers["/0"] = page_html("/0", links=links)
        site.crawl()
        assert sorted(Url.objects.filter(address__contains=".com").values_list("address", flat=True)) == links


def test_confirming_spares_a_page_that_has_been_read_since(site):
    site.answers |= dict.fromkeys(site.paths)
    site.crawl()
    store({"/0": page_html("/0")}, refresh=False)
    assert (removals.confirm(site.row), site.indexed(), removals.confirm(site.row)) == (29, 2, 0)


def test_a_rewritten_page_is_stored_after_its_wait_as_it_would_have_been_at_once(on_each_database):
    site = HandFedSite(2)
    site.crawl()
    site.answers["/0"] = page_html("other", "<h2 id=x>Café</h2>", ["/zz", "/a", "/1#top"])
    site.crawl()
    digest = site.site_url("/0").get().url.digest
    store({"/0": site.answers["/0"]}, refresh=False)
    assert site.site_url("/0").values_list("url__digest", "followed").get() == (digest, digest)
    assert not PendingRemoval.objects.exists()

from datetime import timedelta

from django.utils import timezone

from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer, moved, page_html, plain


def outage(site, answer, *, hides=False):
    """A site is crawled, gives this answer to everything but robots.txt, and comes back."""
    site.tree(9, "otter")
    yield site.crawl()
    pages, found, last_success = site.answers, site.found("otter"), site.row().status.last_success_at
    site.answers, site.otherwise = {"/robots.txt": plain("")}, answer
    for _ in range(2):
        yield site.crawl()
        assert (site.found("otter"), site.found("notice")) == ([] if hides else found, [])
        assert site.row().status.problem
        assert site.row().status.last_success_at == last_success
        assert site.row().status.due_at < timezone.now() + timedelta(minutes=5)
    site.answers, site.otherwise = pages, Answer(status=404)
    yield site.crawl()
    assert (site.found("otter"), site.found("notice"), site.row().status.problem) == (found, [], "")


@scenario
def test_a_site_that_answers_503_keeps_its_pages(site):
    yield from outage(site, Answer(page_html("503", "notice"), 503))


@scenario
def test_a_site_whose_pages_all_vanish_at_once_keeps_them(site):
    yield from outage(site, Answer("notice", 404))


@scenario
def test_a_site_that_shows_a_maintenance_page_with_status_200_keeps_its_pages(site):
    yield from outage(site, Answer("<title>Down for maintenance</title><p>A notice: back soon.</p>"))


@scenario
def test_a_site_that_shows_any_one_page_everywhere_keeps_its_pages(site):
    yield from outage(site, Answer(page_html("parked", "notice")))


@scenario
def test_a_site_that_shows_a_parking_page_with_links_everywhere_keeps_its_pages(site):
    yield from outage(site, Answer(page_html("for sale", "notice", ["/buy"])))


@scenario
def test_a_site_that_answers_with_empty_pages_keeps_its_own(site):
    yield from outage(site, Answer(""))


@scenario
def test_a_site_that_redirects_everything_to_a_sign_in_page_is_hidden_meanwhile(site):
    def answer(asked):
        if not asked.path.startswith("/account/"):
            return moved(f"/account/sign-in?next={asked.path}", 302)
        return Answer(page_html(asked.path.partition("?")[0], "notice", ["reset", "join", "help", "terms"]))

    yield from outage(site, answer, hides=True)


@scenario
def test_a_site_that_refuses_connections_keeps_its_pages(site):
    site.tree(5, "otter")
    yield site.crawl()
    site.close()
    yield site.crawl()
    assert (len(site.found("otter")), "refused" in site.row().status.problem) == (5, True)


@scenario
def test_requests_are_conditional_and_a_304_keeps_the_page_and_its_links(site):
    site.page("/", "otter", ["/dated"], headers={"ETag": '"one"'})
    site.page("/dated", "otter", headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})
    yield site.crawl()
    site.answers = dict.fromkeys(site.answers, Answer(status=304))
    for _ in range(2):
        yield site.crawl()
        asked = {each.path: each.headers for each in site.asked}
        assert asked["/"]["If-None-Match"] == '"one"'
        assert asked["/dated"]["If-Modified-Since"] == "Mon, 01 Jan 2024 00:00:00 GMT"
        assert site.found("otter") == ["/", "/dated"]


@scenario
def test_a_changed_page_loses_its_old_words_ranks_and_links(site, orbweave):
    site.page("/", "walrus", ["/a", "/b"])
    yield site.crawl()
    site.page("/", "narwhal", ["/c"])
    yield site.crawl()
    assert (site.found("walrus"), site.found("narwhal"), site.standing("/")["children"]) == ([], ["/"], 1)
    assert orbweave.api("words/walrus")["pages"] == []


@scenario
def test_a_404_a_410_a_noindex_a_ban_and_a_redirect_each_remove_a_page_until_it_returns(site):
    site.tree(7, "otter", fanout=6)
    yield site.crawl()
    before = dict(site.answers)
    site.answers |= {"/n/1": Answer(status=404), "/n/2": Answer(status=410), "/n/5": moved("/n/6")}
    site.page("/n/3", "otter", headers={"X-Robots-Tag": "noindex"})
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /n/4")
    yield site.crawl()
    assert site.found("otter") == ["/", "/n/6"]
    assert [site.state(f"/n/{n}") for n in range(1, 6)] == ["gone", "gone", "skipped", "blocked", "redirect"]
    site.answers = before
    yield site.crawl()
    assert len(site.found("otter")) == 7


@scenario
def test_a_ban_on_everything_removes_everything(site):
    site.tree(3, "otter")
    yield site.crawl()
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /")
    yield site.crawl()
    assert (site.found("otter"), site.paths()) == ([], [])


@scenario
def test_one_page_that_fails_keeps_its_text(site):
    site.tree(3, "otter")
    yield site.crawl()
    site.answers["/n/1"] = Answer(page_html("error", "notice"), 500)
    yield site.crawl()
    assert (len(site.found("otter")), site.found("notice"), "500" in site.reason("/n/1")) == (3, [], True)


@scenario
def test_a_seed_that_has_gone_is_removed_while_the_rest_answers(site):
    site.tree(5, "otter")
    yield site.crawl()
    del site.answers["/"]
    yield site.crawl()
    assert (site.state("/"), len(site.found("otter"))) == ("gone", 4)


@scenario
def test_a_page_that_nothing_links_to_any_more_is_still_asked_for(site):
    site.tree(2, "otter")
    yield site.crawl()
    site.page("/")
    site.page("/n/1", "seal")
    yield site.crawl()
    assert site.found("seal") == ["/n/1"]


@scenario
def test_a_word_list_is_refilled_when_its_best_pages_go(site, orbweave):
    site.tree(14, fanout=13)
    for number in range(1, 14):
        site.page(f"/n/{number}", "dugong " * number)
    yield site.crawl()
    del site.answers["/n/13"], site.answers["/n/12"]
    yield site.crawl()
    assert [page["matches"] for page in orbweave.api("words/dugong")["pages"]] == list(range(11, 1, -1))


@scenario
def test_a_redirect_that_is_turned_round_is_no_loop(site):
    site.page("/", links=["/a"])
    site.page("/b", "otter")
    site.answers["/a"] = moved("/b")
    yield site.crawl()
    site.answers |= {"/a": site.answers["/b"], "/b": moved("/a")}
    yield site.crawl()
    assert (site.found("otter"), site.state("/b")) == (["/a"], "redirect")


@scenario
def test_a_noindex_header_on_an_unchanged_file_removes_it(site):
    site.page("/", links=["/file"])
    site.page("/file", "otter", headers={"ETag": '"1"'})
    yield site.crawl()
    site.answers["/file"] = Answer(status=304, headers={"X-Robots-Tag": "noindex"})
    yield site.crawl()
    assert (site.found("otter"), site.reason("/file")) == ([], "it is marked noindex")


@scenario
def test_options_that_change_after_an_outage_take_hold_at_once(site):
    site.tree(3, "otter")
    yield site.crawl()
    front, site.answers["/"] = site.answers["/"], Answer(status=503)
    yield site.crawl()
    site.answers["/"] = front
    yield site.crawl(exclude="/n/2")
    assert (site.found("otter"), site.requests("/n/2")) == (["/", "/n/1"], [])

from datetime import timedelta

from django.utils import timezone

from searchsite.corpus.frontier import removals
from searchsite.search.refresh import refresh_all
from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer, moved, page_html, plain

CHALLENGE = "<title></title><script src=/c.js></script><noscript>Show that you are no robot.</noscript>"
ODD = {
    "/challenge": Answer(CHALLENGE, 202),
    "/accepted": Answer("<title>One second</title><p>Your request is being looked at.</p>", 202),
    "/no-content": Answer("", 204),
    "/empty": Answer(""),
    "/title-only": Answer("<title>Shop</title>"),
    "/partial": Answer("<title>Cut</title><p>Only a par", 206, headers={"Content-Range": "bytes 0-30/900"}),
    "/found": moved("/notice", 302),
    "/temporary": moved("/missing", 307),
    "/refresh": Answer('<meta http-equiv="refresh" content="0; url=/notice">'),
    "/soft-404": Answer("<title>Page not found</title><p>Sorry.</p>"),
    "/image": Answer(b"\x89PNG\r\n\x1a\n", type="image/png"),
}


def site_with(site, paths, others=20):
    for path in paths:
        site.page(path, "otter")
    for number in range(others):
        site.page(f"/other/{number}", "seal")
    site.page("/", links=list(site.answers))
    site.page("/notice", "notice")


@scenario
def test_an_odd_answer_counts_only_when_it_comes_again(site):
    site_with(site, ODD)
    yield site.crawl()
    site.answers |= ODD
    yield site.crawl()
    assert (site.found("otter"), site.row().status.problem) == (sorted(ODD), "")
    assert site.reason("/partial").endswith("it answered 206, not 200")
    yield site.crawl()
    assert site.found("otter") == []


@scenario
def test_a_good_answer_in_between_starts_the_count_again(site):
    site_with(site, ["/a"], others=3)
    good = site.answers["/a"]
    for answer in (good, Answer(""), good, Answer("")):
        site.answers["/a"] = answer
        yield site.crawl()
        assert (site.found("otter"), bool(site.reason("/a"))) == (["/a"], answer is not good)


@scenario
def test_a_temporary_redirect_to_an_error_is_that_error(site):
    site_with(site, ["/a"], others=3)
    yield site.crawl()
    site.answers |= {"/a": moved("/broken", 302), "/broken": Answer("Broken", 500)}
    for _ in range(2):
        yield site.crawl()
        assert (site.found("otter"), "500" in site.reason("/a")) == (["/a"], True)


@scenario
def test_a_notice_in_one_section_must_come_again_too(site):
    paths = ["/wiki/a", "/wiki/b", "/wiki/c"]
    site_with(site, paths, others=5)
    yield site.crawl()
    site.answers |= dict.fromkeys(paths, Answer(page_html("closed", "notice")))
    yield site.crawl()
    assert site.found("otter") == paths
    yield site.crawl()
    assert (site.found("otter"), site.state("/wiki/b")) == ([], "duplicate")


def bad_day(site, answer, *, paths=None, hides=False):
    """Twice, these paths or all give this answer. Yields the crawls, and returns the site's own answers."""
    site.tree(12, "otter")
    yield site.crawl()
    pages, found = dict(site.answers), [path for path in site.found("otter") if not hides or path not in paths]
    if paths:
        site.answers |= dict.fromkeys(paths, answer)
    else:
        site.answers, site.otherwise = {"/robots.txt": plain("")}, answer
    for _ in range(2):
        yield site.crawl()
        assert (site.found("otter"), site.found("notice")) == (found, [])
        assert (site.row().status.held_back > 6, "confirm" in site.row().status.problem) == (True, True)
        assert site.row().status.due_at < timezone.now() + timedelta(minutes=5)
    return pages


def recovers(site, answer, **where):
    site.answers, site.otherwise = (yield from bad_day(site, answer, **where)), Answer(status=404)
    yield site.crawl()
    assert (len(site.found("otter")), site.row().status.held_back, site.row().status.problem) == (12, 0, "")


MOST = [f"/n/{number}" for number in range(4, 12)]


@scenario
def test_a_bot_challenge_everywhere_is_held_back(site):
    yield from recovers(site, Answer(CHALLENGE, 202))


@scenario
def test_a_maintenance_page_with_an_old_link_is_held_back(site):
    yield from recovers(site, Answer('<title>Back soon</title><p>A notice.</p><a href="/n/1">Contact</a>'))


@scenario
def test_one_notice_on_every_page_is_held_back_though_wrong_paths_answer_404(site):
    def notice(asked):
        return Answer(f"<title>Moving</title><p>A notice: {asked.path} is back soon. Request {asked.at}</p>")

    yield from recovers(site, notice, paths=["/", *MOST])


@scenario
def test_a_noindex_on_most_pages_hides_them_and_their_removal_is_held_back(site):
    yield from recovers(site, Answer(page_html("x"), headers={"X-Robots-Tag": "noindex"}), paths=MOST, hides=True)


@scenario
def test_permanent_redirects_to_one_page_are_held_back(site):
    yield from recovers(site, moved("/"), paths=MOST)


@scenario
def test_the_operator_confirms_that_most_pages_have_gone(site):
    yield from bad_day(site, Answer(status=404), paths=MOST)
    assert removals.confirm(site.row()) == len(MOST)
    refresh_all()
    assert (len(site.found("otter")), site.state("/n/4"), site.row().status.problem) == (4, "gone", "")
    yield site.crawl()
    assert site.row().status.held_back == 0


@scenario
def test_pages_that_all_move_or_are_all_rewritten_are_no_loss(site):
    site.tree(17, "otter", fanout=16)
    yield site.crawl()
    site.answers["/"] = Answer(page_html("new front", "seal", ["/extra"]))
    site.page("/extra", "seal")
    for number in range(1, 17):
        site.answers[f"/n/{number}"] = Answer(page_html(f"new {number}", "seal"))
    yield site.crawl()
    assert (site.found("otter"), len(site.found("seal")), site.standing("/")["children"]) == ([], 18, 1)
    for number in range(1, 17):
        site.answers[f"/m/{number}"], site.answers[f"/n/{number}"] = site.answers[f"/n/{number}"], moved(f"/m/{number}")
    yield site.crawl()
    assert ([path for path in site.found("seal") if "/n/" in path], len(site.found("seal"))) == ([], 18)


@scenario
def test_a_seed_that_is_sent_to_another_folder_for_one_pass_keeps_its_scope(site):
    site.page("/docs/", "otter", ["/docs/a"])
    site.page("/docs/a", "otter")
    site.page("/status/", "notice")
    front = site.answers["/docs/"]
    for answer in (front, moved("/status/", 302), front):
        site.answers["/docs/"] = answer
        yield site.crawl("/docs/")
        assert site.found("otter") == ["/docs/", "/docs/a"]
    assert site.found("notice") == []

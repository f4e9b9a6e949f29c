import threading
import time
from email.utils import formatdate

from tests.crawler.scenarios import in_turn, scenario
from tests.support.web_server import Answer, moved, plain


def with_robots(site, robots, *paths):
    site.answers["/robots.txt"] = plain(robots) if isinstance(robots, str | bytes) else robots
    site.page("/", "otter", paths)
    for path in paths:
        site.page(path, "otter")


def seconds_after(site, path):
    """From the first request for this path to the next request for anything."""
    index = [each.path for each in site.asked].index(path)
    return site.asked[index + 1].at - site.asked[index].at


@scenario
def test_robots_txt_is_read_first_and_once_and_its_longest_rule_wins(site):
    rules = "User-agent: *\nDisallow: /private\nAllow: /private/open\nDisallow: /*.bak$"
    with_robots(site, rules, "/private/a", "/private/open", "/x.bak", "/x.bak.html")
    yield site.crawl()
    assert (site.asked[0].path, len(site.requests("/robots.txt"))) == ("/robots.txt", 1)
    assert sorted(site.paths()) == ["/", "/private/open", "/x.bak.html"]
    assert site.state("/private/a") == "blocked"
    assert all("Orbweave" in each.headers["User-Agent"] for each in site.asked)


@scenario
def test_a_ban_holds_however_the_query_is_ordered_and_escaped(site):
    bans = ["/w?title=Special:", "/*&sort=", "/get?path=/etc", "/find?q=a%20b", "/list?"]
    banned = ["/w?title=Special:Search&search=x", "/shop?x=1&sort=2", "/get?path=/etc/a", "/find?q=a%20b"]
    allowed = ["/list?id=1&lang=en", "/w?action=view&title=Otter"]
    rules = "User-agent: *\nAllow: /list?id=\n" + "\n".join(f"Disallow: {ban}" for ban in bans)
    with_robots(site, rules, *banned, *allowed)
    yield site.crawl()
    assert sorted(site.paths()) == ["/", *allowed]


@scenario
def test_allowing_a_folders_index_file_does_not_allow_the_folder(site):
    with_robots(site, "User-agent: *\nDisallow: /a/\nAllow: /a/index.html # ours", "/a/", "/a/index.html")
    yield site.crawl()
    assert site.paths() == ["/", "/a/index.html"]


@scenario
def test_the_groups_that_name_orbweave_replace_the_general_one(site):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: ORBWEAVE\nDisallow: /a\n\nUser-agent: orbweave\nDisallow: /b"
    with_robots(site, rules, "/a", "/b", "/c")
    yield site.crawl()
    assert site.paths() == ["/", "/c"]


@scenario
def test_a_group_for_another_crawler_with_a_like_name_does_not_apply(site):
    with_robots(site, "User-agent: orb\nUser-agent: weave\nAllow: /\n\nUser-agent: *\nDisallow: /a", "/a", "/b")
    yield site.crawl()
    assert site.paths() == ["/", "/b"]


@scenario
def test_a_group_that_names_orbweave_with_a_version_applies(site):
    with_robots(site, "User-agent: Orbweave/1.0\nDisallow: /a", "/a", "/b")
    yield site.crawl()
    assert site.paths() == ["/", "/b"]


@scenario
def test_robots_txt_may_have_a_bom_bare_carriage_returns_and_stray_bytes(site):
    with_robots(site, b"\xef\xbb\xbfUser-agent: * # \xff\rDisallow: /a\rDisallow: /caf\xc3\xa9", "/a", "/café", "/b")
    yield site.crawl()
    assert site.paths() == ["/", "/b"]


@scenario
def test_the_start_of_a_huge_robots_txt_is_obeyed(site):
    with_robots(site, "User-agent: *\nDisallow: /a\n" + "# padding\n" * 100_000, "/a", "/b")
    yield site.crawl()
    assert site.paths() == ["/", "/b"]


@scenario
def test_robots_txt_is_followed_through_redirects(site):
    with_robots(site, moved("/rules"), "/a")
    site.answers["/rules"] = plain("User-agent: *\nDisallow: /a")
    yield site.crawl()
    assert site.paths() == ["/rules", "/"]


@scenario
def test_a_robots_txt_that_is_forbidden_or_loops_allows_everything(site, new_site):
    looping = new_site()
    with_robots(site, plain("User-agent: *\nDisallow: /", 403))
    with_robots(looping, moved("/robots.txt"))
    yield site.crawl() + looping.crawl()
    assert site.found("otter") == looping.found("otter") == ["/"]


@scenario
def test_a_robots_txt_that_fails_defers_the_host_and_keeps_its_pages(site):
    with_robots(site, "", "/a")
    yield site.crawl()
    site.answers["/robots.txt"] = plain("Sorry", 503)
    yield site.crawl()
    assert {each.path for each in site.asked} == {"/robots.txt"}
    assert site.found("otter") == ["/", "/a"]
    assert "robots.txt answered 503" in site.row().status.problem


@scenario
def test_robots_txt_is_checked_on_every_hop_of_a_redirect(site):
    with_robots(site, "User-agent: *\nDisallow: /private", "/door")
    site.answers |= {"/door": moved("/hall"), "/hall": moved("/private")}
    yield site.crawl()
    assert (site.paths(), site.state("/private")) == (["/", "/door", "/hall"], "blocked")


@scenario
def test_crawl_delay_holds_though_the_delay_is_0(site):
    with_robots(site, "User-agent: *\nCrawl-delay: 0.4", "/a", "/b", "/c")
    yield site.crawl()
    assert len(site.paths()) == 4
    assert site.asked[-1].at - site.asked[0].at >= 0.4 * (len(site.asked) - 2)


@scenario
def test_the_delay_spaces_requests_out(site):
    site.tree(6)
    yield site.crawl(delay=0.3)
    assert site.asked[-1].at - site.asked[0].at >= 0.3 * 6


@scenario
def test_no_more_requests_are_open_than_the_concurrency_allows(site):
    site.tree(12, fanout=11)
    pages, room, crowded = dict(site.answers), threading.Semaphore(2), []

    def answer(asked):
        crowded.append(not room.acquire(blocking=False))
        time.sleep(0.1)
        room.release()
        return pages[asked.path]

    site.answers = dict.fromkeys(pages, answer)
    yield site.crawl(concurrency=2)
    assert crowded == [False] * 12


@scenario
def test_retry_after_in_seconds_pauses_the_whole_host(site):
    with_robots(site, "", "/a", "/b", "/c")
    site.answers["/a"] = in_turn(Answer(status=429, headers={"Retry-After": 3}), site.answers["/a"])
    yield site.crawl(concurrency=1)
    assert seconds_after(site, "/a") >= 2.9
    assert len(site.found("otter")) == 4


@scenario
def test_retry_after_as_a_date_pauses_the_whole_host(site):
    with_robots(site, "", "/a", "/b", "/c")
    later = in_turn(None, site.answers["/a"])
    site.answers["/a"] = lambda asked: (
        later(asked) or Answer(status=503, headers={"Retry-After": formatdate(time.time() + 4, usegmt=True)})
    )
    yield site.crawl(concurrency=1)
    assert seconds_after(site, "/a") >= 2
    assert len(site.found("otter")) == 4


@scenario
def test_a_host_that_asks_for_an_hours_pause_is_left_alone_by_the_next_run_too(site):
    with_robots(site, "", "/a", "/b", "/c")
    site.answers["/a"] = Answer(status=429, headers={"Retry-After": 3600})
    yield site.crawl(concurrency=1)
    assert site.paths()[-1] == "/a"
    yield site.crawl()
    assert (site.asked, site.state("/")) == ([], "indexed")


@scenario
def test_noindex_keeps_a_page_out_but_its_links_are_followed(site):
    with_robots(site, "", "/meta", "/header", "/for-others")
    site.page("/meta", "otter", ["/behind"], head='<meta name="ROBOTS" content="NoIndex">')
    site.page("/header", "otter", headers={"X-Robots-Tag": "orbweave: noindex"})
    site.page("/for-others", "otter", headers={"X-Robots-Tag": "otherbot: noindex"})
    site.page("/behind", "otter")
    yield site.crawl()
    assert site.found("otter") == ["/", "/behind", "/for-others"]
    assert "noindex" in site.reason("/header")


@scenario
def test_nofollow_is_obeyed_on_a_link_a_page_and_a_header(site):
    site.page("/", '<a rel="ugc nofollow" href="/x">x</a>', ["/meta", "/header"])
    site.page("/meta", links=["/y"], head='<meta name="robots" content="nofollow">')
    site.page("/header", links=["/z"], headers={"X-Robots-Tag": "none"})
    yield site.crawl()
    assert sorted(site.paths()) == ["/", "/header", "/meta"]
    assert "nofollow" in site.reason("/x")


@scenario
def test_a_slow_host_holds_up_no_other(site, new_site):
    slow, done, waits = new_site(), threading.Event(), []
    site.tree(21)
    last = site.answers["/n/20"]
    site.answers["/n/20"] = lambda asked: done.set() or last
    slow.page("/", links=[f"/{number}" for number in range(40)])
    slow.otherwise = lambda asked: Answer(status=404) if "." in asked.path else wait()

    def wait():
        waits.append(done.wait(25))
        return Answer(status=404)

    yield slow.crawl() + site.crawl()
    assert waits == [True] * 40


@scenario
def test_a_host_that_dies_is_given_up_early(site):
    site.page("/", links=[f"/{number}" for number in range(300)])
    site.answers["/"] = in_turn(site.answers["/"], Answer(status=503))
    site.otherwise = lambda asked: Answer(status=404 if "." in asked.path else 503)
    yield site.crawl()
    assert len(set(site.paths())) < 150
    assert (site.state("/299"), "down" in site.reason("/299")) == ("failed", True)


@scenario
def test_a_row_of_broken_pages_does_not_make_a_host_dead(site):
    broken = [f"/broken/{number}" for number in range(30)]
    site.page("/", links=[*broken, "/last"])
    site.page("/last")
    site.answers |= dict.fromkeys(broken, Answer(status=500))
    yield site.crawl()
    assert (site.state("/last"), site.reason("/broken/29")) == ("indexed", "it answered 500 Internal Server Error")

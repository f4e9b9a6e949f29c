from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer

RULES = "User-agent: *\nDisallow: /a\nDisallow: /staff\n"


def with_robots(site, answer):
    site.answers["/robots.txt"] = answer
    site.page("/", "otter", ["/staff"])
    site.page("/staff", "otter")


@scenario
def test_part_of_a_robots_txt_or_a_challenge_leaves_the_host_for_later(new_site):
    start = RULES.removesuffix("Disallow: /staff\n")
    answers = {
        "answered 202": Answer("Checking your browser", 202),
        "answered 206": Answer(start, 206),
        "cut off": Answer(start, headers={"Content-Length": len(RULES), "Connection": "close"}),
    }
    sites = {problem: new_site() for problem in answers}
    for problem, site in sites.items():
        with_robots(site, answers[problem])
    yield [seed for site in sites.values() for seed in site.crawl()]
    for problem, site in sites.items():
        assert {each.path for each in site.asked} == {"/robots.txt"}
        assert problem in site.row().status.problem


@scenario
def test_a_204_bans_nothing_and_lifts_no_ban(site, new_site):
    without = new_site()
    with_robots(site, Answer(RULES))
    with_robots(without, Answer("", 204))
    yield site.crawl() + without.crawl()
    site.answers["/robots.txt"] = Answer("", 204)
    yield site.crawl()
    assert (site.found("otter"), without.found("otter")) == (["/"], ["/", "/staff"])

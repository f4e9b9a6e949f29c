import calendar
import itertools
import re
from datetime import UTC, date, datetime, timedelta

from searchsite.corpus.models import Url
from searchsite.text.urls.traps import SUSPECTS_PER_FAMILY
from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer, filler, moved, page_html

MOST_FETCHES = 300
MONTHS = [name.lower() for name in calendar.month_name[1:]]


def sprung(site, first_links, links_of, *, text_varies=True, missing="/robots.txt"):
    """Crawls a site whose every unknown path is a page, and which has one real page beside."""

    def answer(asked):
        if asked.path in ("/robots.txt", "/sitemap.xml") or missing in asked.path:
            return Answer(status=404)
        return Answer(page_html(site.origin + asked.path * text_varies, links=links_of(asked.path)))

    site.page("/", links=[*first_links, "/real"])
    site.page("/real")
    site.otherwise = answer
    yield site.crawl(depth=10_000, pages=2 * MOST_FETCHES)
    assert 3 < len(site.asked) <= MOST_FETCHES
    assert site.state("/real") == "indexed"


def calendar_of(month_url, day_url=None):
    """The first links and the links of each page, where pages are named by these two formats."""
    months = {}

    def links_around(first):
        near = [(first + timedelta(days)).replace(day=1) for days in (-1, 31)]
        days = [first + timedelta(offset) for offset in range(28)] if day_url else []
        links = {spelt(month_url, each): each for each in near} | {spelt(day_url, each): first for each in days}
        months.update(links)
        return list(links)

    def spelt(pattern, day):
        return pattern.format(day=day, name=MONTHS[day.month - 1], short=MONTHS[day.month - 1][:3].title())

    return links_around(date(2024, 3, 1)), lambda path: links_around(months.get(path, date(2024, 3, 1)))


@scenario
def test_a_calendar_with_new_text_on_every_page_is_left(site):
    yield from sprung(site, *calendar_of("/calendar/{day:%Y/%m}/"))


@scenario
def test_a_calendar_with_month_names_is_left(site):
    yield from sprung(site, *calendar_of("/events/{name}-{day.year}", "/events/{day.year}/{short}/{day.day}.html"))


@scenario
def test_a_calendar_with_its_days_in_another_folder_is_left(site):
    yield from sprung(site, *calendar_of("/month?m={day.month}&y={day.year}", "/day/{day:%Y%m%d}/list"))


@scenario
def test_endless_numbered_pages_that_say_nothing_new_are_left(site):
    def links_of(path):
        number = int(re.findall(r"\d+", path)[0])
        return [f"/list?page={number + step}" for step in (1, 2, 3, 10)]

    yield from sprung(site, ["/list?page=1"], links_of, text_varies=False)


@scenario
def test_relative_links_that_go_round_and_round_are_left(site):
    yield from sprung(site, ["/wiki/"], lambda path: ["news/", "help/", "about/"])


@scenario
def test_parameters_that_pile_up_are_left(site):
    facets = ("colour", "size", "brand", "price", "sort", "view")
    yield from sprung(
        site, ["/shop?q=1"], lambda path: [f"{path}&{name}={n}" for name in facets if name not in path for n in (1, 2)]
    )


@scenario
def test_a_new_token_on_every_link_is_left(site):
    def links_of(path):
        return [f"/view?token={filler(path + str(n), 3).replace(' ', '')}" for n in range(3)]

    yield from sprung(site, ["/view?token=a"], links_of, text_varies=False)


@scenario
def test_a_new_name_on_every_link_is_left(site):
    def links_of(path):
        return [f"/tag/{filler(path + str(n), 1)[:-1]}" for n in range(3)]

    yield from sprung(site, ["/tag/first"], links_of, text_varies=False)


@scenario
def test_a_visit_id_of_an_unknown_name_is_left(site):
    paths, visits = [f"/{name}" for name in MONTHS[:6]], itertools.count()

    def answer(asked):
        visit = next(visits)
        return Answer(page_html(site.url(asked.path.partition("?")[0]), links=[f"{path}?v={visit}" for path in paths]))

    site.answers |= dict.fromkeys(["/", *paths], answer)
    yield site.crawl(pages=2 * MOST_FETCHES)
    assert len(site.asked) <= MOST_FETCHES
    assert Url.objects.filter(address__startswith=site.url(), state="indexed").count() == 7


@scenario
def test_a_thousand_real_numbered_pages_are_all_crawled(site):
    site.page("/", links=["/doc/0", "/item?id=0"])
    for name in ("/doc/{}", "/item?id={}"):
        for number in range(500):
            site.page(name.format(number), links=[name.format(n) for n in range(number + 1, min(number + 21, 500))])
    yield site.crawl(depth=100)
    assert Url.objects.filter(address__startswith=site.url(), state="indexed").count() == 1001


@scenario
def test_dated_posts_that_link_to_each_other_are_all_crawled(site):
    posts = [f"/{date(2020, 1, 1) + timedelta(n):%Y/%m/%d}/{filler(n, 1)[:-1]}/" for n in range(320)]
    site.page("/", links=posts[:1])
    for number, post in enumerate(posts):
        site.page(post, links=posts[number + 1 : number + 21])
    yield site.crawl(depth=100)
    assert len(site.paths()) == 321


@scenario
def test_real_pages_behind_redirects_on_lists_that_read_alike_are_all_crawled(site):
    site.page("/", links=[f"/list/{n}" for n in range(30)])
    for n in range(30):
        site.answers[f"/list/{n}"] = Answer("".join(f'<p><a href="/doc/{n}{m}">Item {n}{m}</a>' for m in range(10)))
        for path in (f"/doc/{n}{m}" for m in range(10)):
            site.answers[path] = moved(path + "/")
            site.page(path + "/")
    yield site.crawl()
    assert sum(asked.status == 200 for asked in site.requests("/doc/")) == 300


@scenario
def test_a_diary_is_crawled_whole_though_its_pages_are_named_only_by_dates(site):
    days = [f"/{date(2020, 1, 1) + timedelta(n):%Y/%m/%d}/" for n in range(SUSPECTS_PER_FAMILY + 30)]
    site.page("/", links=days[:1])
    for number, day in enumerate(days):
        site.page(day, links=days[number + 1 : number + 41])
    yield site.crawl()
    assert len(site.requests("/2020/")) == len(days)
    assert len(site.paths()) == len(days) + 2  # with the seed, and one day of next year


@scenario
def test_an_empty_archive_that_reaches_back_for_ever_is_left(site):
    next_year = f"/{datetime.now(UTC).year + 1}/"
    first_links, links_of = calendar_of("/archive/{day:%Y/%m}/", "/day/{day:%Y/%m/%d}/")
    yield from sprung(site, first_links[:2], links_of, text_varies=False, missing=next_year)


@scenario
def test_real_pages_in_a_deep_folder_whose_path_repeats_a_name_are_all_crawled(site):
    folder = "/sites/acme/teams/web/docs/acme/latest/"
    pages = [f"{folder}{filler(n, 1)[:-1]}/" for n in range(SUSPECTS_PER_FAMILY + 10)]
    site.page("/", links=[folder])
    site.page(folder, links=pages)
    for page in pages:
        site.page(page)
    yield site.crawl()
    assert set(pages) <= set(site.paths())

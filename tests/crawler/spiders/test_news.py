import json
from datetime import UTC, datetime

import pytest

from searchsite.corpus.db.locking import writing
from searchsite.corpus.states import State
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract.html.page import read_html
from searchsite.extract.news.article import read_article
from searchsite.search.refresh import refresh_all
from searchsite.text.urls.articles import article_odds, is_never_an_article
from tests.support.web_server import Answer, filler

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)
HEADLINE = "Harbour wall falls in storm"
URL = "https://example.org/local/harbour-wall-falls"
MENU = '<header><a href="/">The Courier</a><nav><a href="/local/">Local</a> <a href="/about">About</a></nav></header>'


def paragraphs(seed, count=5):
    return "".join(f"<p>The council said that {filler(f'{seed} {number}', 30)}</p>" for number in range(count))


def article(headline=HEADLINE, head="", byline="", text=None, after="", title=None):
    story = f"<article><h1>{headline}</h1>{byline}{text or paragraphs(headline)}</article>"
    return (
        f'<!doctype html><html lang="en"><head><title>{title or f"{headline} | The Courier"}</title>{head}</head>'
        f"<body>{MENU}<main>{story}{after}</main><footer>© The Courier</footer></body></html>"
    )


def json_ld(thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def dated(time):
    return f'<meta property="article:published_time" content="{time}">'


def read(html, url=URL, listed_at=None):
    return read_article(read_html(html, url, NOW), html, url, listed_at, NOW, is_selected=False)


STORY = {"@type": "NewsArticle", "headline": HEADLINE, "datePublished": "2025-03-04T09:00:00+01:00"}
MORNING = datetime(2025, 3, 4, 8, tzinfo=UTC)
TIME = '<time datetime="2025-03-04T08:00:00Z">4 March</time>'
OTHER_STORY = '<aside><h2>Read more</h2><a href="/x">Other</a> <time datetime="2024-01-01T00:00:00Z">old</time></aside>'


@pytest.mark.parametrize(
    ("parts", "published"),
    [
        ({"head": json_ld(STORY) + dated("2025-03-05T00:00:00Z")}, MORNING),
        ({"head": json_ld({"@graph": [{"@type": "WebSite", "name": "The Courier"}, STORY]})}, MORNING),
        ({"head": dated("2025-03-04T08:00:00Z")}, MORNING),
        ({"byline": TIME}, MORNING),
        ({"byline": TIME, "after": OTHER_STORY}, MORNING),
        ({"after": OTHER_STORY}, None),
        ({"head": dated("2031-01-01T00:00:00Z")}, None),
        ({"head": dated("03/04/2025")}, None),
        ({"head": '<script type="application/ld+json">{broken</script>', "byline": TIME}, MORNING),
    ],
)
def test_an_articles_time_is_its_own_or_unknown(parts, published):
    document = read(article(**parts))
    assert (document.title, document.published) == (HEADLINE, published)


DAY = datetime(2025, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    "script",
    [
        '{"@type": "NewsArticle", "headline": "A "big" storm", "datePublished": "2025-03-04T08:00:00Z",}',
        '//<![CDATA[\n{"@type": "NewsArticle", "datePublished": "2025-03-04T08:00:00Z"};\n//]]>',
        "{&quot;datePublished&quot;: &quot;2025-03-04T09:00:00&#43;01:00&quot;}",
        '{"@type": "WebPage", "mainEntity": {"@type": ["Article"], "datePublished": ["2025-03-04T08:00:00Z"]}}',
        '[{"@type": "WebSite", "datePublished": "2001-01-01"}, {"datePublished": {"@value": "2025-03-04T08:00Z"}}]',
    ],
)
def test_untidy_json_ld_gives_its_date(script):
    assert read(article(head=f'<script type="application/ld+json">{script}</script>')).published == MORNING


@pytest.mark.parametrize(
    "masthead",
    [
        '<header><time datetime="2025-06-01">Sunday</time></header>',
        '<div class="strip"><time class="published" datetime="2025-06-01">Sunday</time></div>',
        "<p>Sunday, 1 June 2025</p>",
    ],
)
@pytest.mark.parametrize(
    ("parts", "published"),
    [
        ({"byline": "<p>By Ann Reed, <b>4 March</b> 2025</p>"}, DAY),
        ({"byline": "<p>Updated 9 May 2025</p><div>Veröffentlicht am 4. März 2025</div>"}, DAY),
        ({"byline": f'<p>Updated <time datetime="2025-05-09">later</time></p>{TIME}'}, MORNING),
        ({"head": '<meta name="sailthru.date" content="2025-03-04">'}, DAY),
        ({"byline": "<p>The wall was last repaired on 3 May 2019.</p>"}, None),
        ({"headline": "Minutes of the meeting of 3 May 2019"}, None),
        ({"byline": '<div class="date">03/04/2025</div>'}, None),
        ({"after": '<div class="comments"><time datetime="2025-05-09">later</time></div>'}, None),
    ],
)
def test_the_byline_gives_the_date_and_the_masthead_never_does(masthead, parts, published):
    assert read(article(**parts).replace("<body>", f"<body>{masthead}")).published == published


OTHER_TIME = '<time datetime="2025-05-09T10:00:00Z">9 May</time>'
TEASER = f'<a href="/local/ferry-fares-rise-again">Ferry fares rise once again</a> {OTHER_TIME}'


@pytest.mark.parametrize(
    "other",
    [
        f"<section><h2>Read next</h2><ul><li><a href=/x>Ferries</a> {OTHER_TIME}</ul></section>",
        f"<div>{TEASER}</div>",
        f"<a href=/local/ferry-fares-rise-again><b>Ferry fares rise once again</b> {OTHER_TIME}</a>",
        "<div><a href=/ferry-fares-rise>Fares rise again</a><meta itemprop=datePublished content=2025-05-09></div>",
        f"<h3>2 responses</h3><div><b>Bob</b> {OTHER_TIME} Well said</div>",
        f"<ol><li><div><b>Bob</b> {OTHER_TIME}</div><p>I saw it fall.</p></ol>",
        f"<p>The council will meet again on {OTHER_TIME} to hear the engineers.</p>",
    ],
)
@pytest.mark.parametrize(("byline", "published"), [("", None), ("<div>4 March 2025</div>", DAY)])
def test_the_time_of_a_teaser_a_comment_or_a_sentence_is_not_the_articles(other, byline, published):
    assert read(article(byline=byline, text=paragraphs(1, 2) + other)).published == published
    assert read(article(byline=byline, text=paragraphs(1, 2), after=other)).published == published


@pytest.mark.parametrize(
    "parts",
    [
        {"byline": "<p>Published Mar. 4, 2025 at 3:00 a.m. EST | Updated Mar. 5, 2025 at 9:10 p.m. EST</p>"},
        {"byline": "<p>Updated 9 May 2025, 11:00 · First published 4 March 2025, 08:00</p>"},
        {"byline": "<p>By Ann Reed and Bob Stone, March 4, 2025, 3:00 a.m. ET</p>"},
        {"byline": f"<p>By <a href=/ann-van-der-reed rel=author>Ann van der Reed</a> {TIME}</p>"},
        {"byline": TIME, "head": dated("2025-03-04")},
        {"text": f"{paragraphs(1, 12)}<p>This story was published on {TIME} by the night desk.</p>"},
        {"head": json_ld([STORY | {"headline": "Ferry fares rise", "datePublished": "2025-05-09"}, STORY])},
    ],
)
def test_the_articles_own_time_is_found_among_others(parts):
    assert read(article(**parts)).published == MORNING


def test_a_reprint_with_only_a_day_gives_way_to_that_days_timed_original(orbweave):
    times = {"/a": "2025-03-04", "/the/original": "2025-03-04T21:05:00-05:00", "/b": "2025-03-05"}
    documents = {URL + path: read(article(head=dated(time))) for path, time in times.items()}
    with writing():
        ingest([Outcome(url, State.INDEXED, document=document) for url, document in documents.items()])
    refresh_all()
    assert [each["url"] for each in orbweave.api("search", q="council")["results"]] == [f"{URL}/the/original"]


def test_a_story_is_read_past_its_breaks_and_without_its_pointers_to_others():
    pointer = "<p>READ MORE: <a href=/ferries>Ferry fares rise once again, and the islanders are not pleased</a></p>"
    parts = (f'<div class="grid"><div class="body">{paragraphs(n, 3)}{pointer}</div></div>' for n in range(3))
    about = f"<div><h4>Our promise</h4><div><p>Since 1902 {filler('about', 30)}</p></div></div>"
    text = read(article(text="<div>Sign up</div>".join(parts) + about)).main_text()
    assert [line[:16] for line in text.splitlines()] == ["The council said"] * 9


def test_a_feed_gives_the_time_of_an_article_that_names_only_its_day():
    assert read(article(head=dated("2025-03-04")), listed_at=MORNING).published == MORNING
    assert read(article(head=dated("2025-02-04")), listed_at=MORNING).published == datetime(2025, 2, 4, tzinfo=UTC)


TEASERS = "".join(f'<h3><a href="/s/{n}">Council votes on plan {n}</a></h3>{paragraphs(n, 1)}' for n in range(4))


@pytest.mark.parametrize(
    ("html", "url"),
    [
        (article(), "https://example.org/view?id=8802&page=1"),
        (article(), f"{URL}?page=2"),
        (article(text=paragraphs(1, 2), after=TEASERS), URL),
        (article(text=f"<table><tr><td>{paragraphs(1).replace('<p>', '').replace('</p>', '<br>')}</table>"), URL),
    ],
    ids=["an id and a page number", "a slug and a page number", "teasers below", "a table"],
)
def test_a_story_is_kept_whatever_is_around_it(html, url):
    assert "The council said" in read(html, url).main_text()


def test_the_feeds_time_and_then_the_urls_stand_in_for_the_pages_own():
    url = "https://example.org/2025/03/02/harbour"
    assert read(article(), url, MORNING).published == MORNING
    assert read(article(), url).published == datetime(2025, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    "parts",
    [
        {"head": json_ld(STORY | {"author": [{"@type": "Person", "name": "Ann Reed"}]})},
        {"head": json_ld({"@graph": [STORY | {"author": {"@id": "#ann"}}, {"@id": "#ann", "name": "Ann Reed"}]})},
        {"head": '<meta name="author" content="Ann Reed">'},
        {"head": '<meta property="article:author" content="Ann Reed">'},
        {"head": '<meta property="article:author" content="https://example.org/ann">', "byline": "<p>By Ann Reed</p>"},
        {"byline": f'<p class="byline">By <a rel="author" href="/authors/ann">Ann Reed</a> · {TIME}</p>'},
    ],
)
def test_an_articles_author_is_found(parts):
    assert read(article(**parts)).author == "Ann Reed"


def test_a_sentence_that_begins_with_by_is_no_byline():
    assert read(article(byline="<p>By Monday the wall was gone.</p>")).author == ""


@pytest.mark.parametrize("title", ["The Courier: {}", "The Courier | {}", "{} - Local - The Courier", "The Courier"])
def test_the_headline_is_without_the_papers_name(title):
    assert read(article(title=title.format(HEADLINE))).title == HEADLINE


@pytest.mark.parametrize(
    "wrapper",
    [
        '<div class="ad-slot"><span>Advertisement</span><p>{}</p></div>',
        '<div class="advertisement"><p>{}</p></div>',
        '<div class="ad"><p>{}</p></div>',
        '<aside class="promo"><p>{}</p></aside>',
        '<div class="sponsored-content"><p>{}</p></div>',
        '<div id="div-gpt-ad-123"><p>{}</p></div>',
    ],
)
def test_advertisements_are_no_part_of_the_text(wrapper):
    advertisement = wrapper.format(
        "Buy a Snoozewell mattress today, and sleep better than you ever have, or pay nothing."
    )
    text = read(article(text=paragraphs(1) + advertisement + paragraphs(2))).main_text()
    assert "Snoozewell" not in text
    assert "Advertisement" not in text
    assert text.count("The council said") == 10


@pytest.mark.parametrize("head", ["", '<meta property="og:type" content="article">', json_ld([STORY])])
@pytest.mark.parametrize(
    "teaser",
    [
        '<article><h2><a href="/s/{n}">Council votes on plan number {n}</a></h2>{time}{text}</article>',
        '<div class="card"><a href="/s/{n}"><h3>Council votes on plan number {n}</h3>{text}</a></div>',
    ],
)
def test_a_sections_front_is_no_article(head, teaser):
    teasers = "".join(teaser.format(n=n, time=TIME, text=paragraphs(n, 1)) for n in range(6))
    html = f"<html><head><title>Local news</title>{head}</head><body>{MENU}<main><h1>Local news</h1>{teasers}</main>"
    assert read(html, "https://example.org/news/town-and-country-life") is None


@pytest.mark.parametrize("path", ["/", "/tag/storms/", "/about-us", "/authors/ann", "/2025/03/", "/local?page=2"])
def test_front_tag_and_about_pages_are_never_articles(path):
    assert is_never_an_article("https://example.org" + path)
    assert article_odds("https://example.org" + path, "") < article_odds(URL, HEADLINE)


def test_the_likeliest_articles_are_fetched_first_and_those_on_the_topic_before_them(orbweave, site):
    stories = {f"/2025/03/04/story-number-{n}": f"Council votes on plan {n}" for n in range(8)}
    stories["/2025/03/04/story-the-last"] = "Floods close the coast road"
    others = ["/about", "/contact", *(f"/tag/t{n}" for n in range(15))]
    site.page("/", links=[*others, *stories.items()])
    for path in others:
        site.page(path)
    site.answers |= {path: Answer(article(headline)) for path, headline in stories.items()}

    orbweave.crawl("news", seeds=site.url(), pages=4, topic="flood", concurrency=1)

    assert site.paths()[:2] == ["/", "/2025/03/04/story-the-last"]
    assert sorted(orbweave.search("kind:news council")) == sorted(site.paths()[1:])
    assert len(site.paths()) == 4


def test_copies_are_one_story_and_a_corrected_article_replaces_itself(on_each_database, site, new_site):
    orbweave, rival = on_each_database, new_site()
    wire = paragraphs("wire") + "<p>A walrus was seen on the slipway by the harbour master on Tuesday.</p>"
    item = f"<item><link>{site.url('/fed')}</link><pubDate>Tue, 04 Mar 2025 08:00:00 GMT</pubDate></item>"
    site.page("/", "walrus", ["/tag/sea", "/about"], head='<link rel="alternate" type="application/rss+xml" href="/f">')
    site.page("/tag/sea", "walrus", ["/first", "/next-year"])
    site.page("/about", "walrus")
    rival.page("/", links=["/same-text", "/same-headline"])
    site.answers |= {
        "/f": Answer(f"<rss><channel>{item}</channel></rss>", type="application/rss+xml"),
        "/fed": Answer(article("Ferry is late", text=paragraphs("ferry") + "<p>It had forty passengers aboard.</p>")),
        "/first": Answer(article(head=dated("2024-03-04T08:00:00Z"), text=wire)),
        "/next-year": Answer(article(head=dated("2025-03-04T08:00:00Z"), text=paragraphs("later"))),
    }
    rival.answers |= {
        "/same-text": Answer(article("Sea wall is down", dated("2024-03-04T10:00:00Z"), text=wire)),
        "/same-headline": Answer(article(head=dated("2024-03-04T11:00:00Z"), text=paragraphs("own"))),
    }

    orbweave.crawl("news", seeds=f"{rival.url()},{site.url()}")

    [story] = orbweave.api("search", q="walrus")["results"]
    assert story["url"] == site.url("/first")
    assert sorted(story["also"]) == [rival.url("/same-headline"), rival.url("/same-text")]
    assert sorted(orbweave.search("title:storm")) == ["/first", "/next-year"]
    assert orbweave.api("search", q="forty")["results"][0]["published"].startswith("2025-03-04T08:00:00")
    assert orbweave.page(site.url("/tag/sea"))["reason"] == "not a news article"

    site.answers["/fed"].body = site.answers["/fed"].body.replace("forty", "sixty")
    orbweave.crawl("news")

    assert (orbweave.search("forty"), orbweave.search("sixty")) == ([], ["/fed"])

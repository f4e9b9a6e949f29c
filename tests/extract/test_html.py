from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.corpus.writing import content
from searchsite.extract import UnreadableError
from searchsite.extract.html.page import read_html

URL = "https://example.org/docs/page"
NOW = datetime(2025, 6, 1, tzinfo=UTC)


def read(html):
    return read_html(html, URL, NOW)


def texts(html, main=True):
    return [block.text for block in read(html).document.blocks if block.main == main]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<frameset><frame src=a><noframes><body><p>No <b>frames</b></body></noframes></frameset>", ["No frames"]),
        ('<body style="visibility: hidden"><p>until its script ran', ["until its script ran"]),
        ("<ul><li>crimson<li>vixen</ul>", ["crimson", "vixen"]),
        ("rhodo&shy;den<b>dron</b> <span>os</span><span>.path</span>", ["rhododendron os.path"]),
        ("<b>one</b> <i>two</i><br>three<div>four</div>five", ["one two\nthree", "four", "five"]),
        ("<table><tr><td>a</td><td>b</td></table>", ["a", "b"]),
        ("<pre>if x:\n    <b>y</b></pre>", ["if x:\n    y"]),
        ("<article>one</article><article>two</article><section>three</section>", ["one", "two", "three"]),
        ("<main>inside</main><div>outside</div>", ["inside", "outside"]),
        ('<p>a<img alt="A vole">b</p>', ["a b", "A vole"]),
        ("a <script>x()</script><style>p{}</style><!-- c --><template>t</template>b", ["a b"]),
        ('<p hidden>no</p><p>yes <span style="display: none">no</span></p>', ["yes"]),
        ('<div role="tabpanel" hidden>second tab</div>', ["second tab"]),
        ('<h2 id="a">Care<a href="#a">¶</a></h2>', ["Care"]),
        ('<dt>f()<a href="/code"><span class="viewcode-link"><span>[Quellcode]</span></span></a></dt>', ["f()"]),
        ('<pre><a class="viewcode-back" href="/f">[docs]</a>def f(): ...</pre>', ["def f(): ..."]),
        ('<h2>The <a href="/w">[workspace]</a> section</h2>', ["The [workspace] section"]),
        ('<a href="/a">Home</a><a href="/b">About</a>', ["Home About"]),
        ("<font>" * 900 + "deep", ["deep"]),
        ("<html><head><meta", []),
    ],
)
def test_the_text_is_what_a_reader_sees(html, expected):
    assert texts(html) == expected


@pytest.mark.parametrize(
    "frame",
    [
        "<nav>Frame</nav>",
        "<footer>Frame</footer>",
        '<div role="navigation">Frame</div>',
        '<div class="cookie-banner">Frame</div>',
        '<div class="section" id="cookie-banner">Frame</div>',
        '<div class="cookie-section"><h2>Frame</h2></div>',
        '<div id="sideBar"><a href="/a">Frame</a><a href="/b"></a></div>',
    ],
)
def test_menus_footers_and_cookie_boxes_are_kept_apart(frame):
    html = f"{frame}<p>Content</p>"
    assert (texts(html), texts(html, main=False)) == (["Content"], ["Frame"])


@pytest.mark.parametrize(
    "html",
    [
        '<div class="has-sidebar"><h1>Content</h1></div>',
        "<header><h1>Content</h1></header>",
        '<section id="cookies">Content</section>',
        '<main><div id="cookies">Content</div></main>',
        '<div class="section" id="s-session-cookie-age"><span></span><h3>Content</h3></div>',
        '<div class="sect1" id="_footer_options"><div><h2>Content</h2></div></div>',
        "<article><footer>Content</footer></article>",
        '<div class="menu">Content</div>',
        '<h2 id="cookies">Content</h2>',
        "<section><header>Content</header></section>",
        '<footer role="doc-footnote">Content</footer>',
        '<main><aside><aside role="note"><a href="#back"></a><a href="/a">Content</a></aside></aside></main>',
        '<div class="story has-ads">Content</div>',
    ],
)
def test_content_is_not_taken_for_boilerplate(html):
    assert texts(html) == ["Content"]


@pytest.mark.parametrize(
    "html",
    [
        '<h2 id="x">Care</h2>',
        '<section id="x"><span id="label"></span><h2>Care</h2></section>',
        '<dl><dt id="x">Care</dt></dl>',
        '<p>Before</p><a name="x"></a><h2>Care</h2>',
        '<p>Before</p><h2><span id="x">Care</span></h2>',
        '<div id="empty"></div><h2><a name="x">Care</a></h2>',
    ],
)
def test_a_heading_has_the_anchor_that_leads_to_it(html):
    assert read(html).document.blocks[-1].anchor == "x"


@pytest.mark.parametrize(
    ("term", "kind"),
    [
        ('otter, <a href="/otters">River otters</a>', "item"),
        ('<a href="#otter">otter</a>', "term"),
        ('class Q<a href="/code"><span class="viewcode-link">[source]</span></a>', "term"),
        ('join(path, *paths: <a href="/str">str</a>)', "term"),
    ],
)
def test_an_entry_of_an_index_is_no_definition(term, kind):
    assert read(f'<a href="/before">A link before</a><dl><dt>{term}</dl>').document.blocks[-1].kind == kind


def test_links_keep_their_text_fragment_and_nofollow():
    document = read(
        f'<!-- {"x" * 5000} --><base href="/other/"><p id="here"><a href="a#one">First <b>link</b></a>'
        '<a href="a#two"><img alt="Picture"></a><a href="b" rel="nofollow ugc">B</a>'
        '<a href="/docs/page#here">Self</a><a href="/docs/page#absent">Broken</a><a href="mailto:x@example.org">M</a>'
    ).document
    assert {url: [mention[:2] for mention in found] for url, found in document.links.items()} == {
        "https://example.org/other/a": [("one", "First link"), ("two", "Picture")],
        "https://example.org/other/b": [("", "B")],
        URL: [("absent", "Broken")],
    }
    assert document.nofollow == {"https://example.org/other/b"}
    assert document.children(URL) == 2


def test_what_a_page_declares_is_read():
    page = read(
        '<html lang="de-CH"><title>A\n title</title><meta name="Description" content="About">'
        "<svg><title>Icon</title></svg>"
        '<meta name="keywords" content="a, b;c"><meta property="article:published_time" content="2025-03-04">'
        '<link rel="canonical" href="/real"><link rel="alternate" type="application/rss+xml" href="/feed">'
        '<meta content="0; URL=\'/next\'" http-equiv="Refresh"><iframe src="/frame"></iframe>'
    )
    document = page.document
    assert (document.title, document.lang, document.description) == ("A title", "de", "About")
    assert (document.keywords, document.published) == (["a", "b", "c"], datetime(2025, 3, 4, tzinfo=UTC))
    assert (document.canonical, page.refresh) == ("https://example.org/real", "https://example.org/next")
    assert page.related == {"https://example.org/frame": "related", "https://example.org/feed": "feed"}


@pytest.mark.parametrize(
    "marked",
    [
        '<span itemprop="datePublished">2025-03-04</span>',
        '<b itemprop="datePublished" content="2025-03-04">Tuesday</b>',
    ],
)
def test_a_date_in_microdata_is_read(marked):
    assert read(f"<title>Own</title><p>{marked}").document.published == datetime(2025, 3, 4, tzinfo=UTC)


def test_two_canonical_urls_say_nothing():
    assert read('<link rel="canonical" href="/a"><link rel="canonical" href="/b">').document.canonical == ""


@pytest.mark.parametrize(
    ("content", "path"),
    [("0;URL='/a'x", "/a"), (".5, /a", "/a"), ("0; url=/it's", "/it's"), ("0; url=", None), ("5", None)],
)
def test_a_refresh_is_read_as_a_browser_reads_it(content, path):
    assert read(f'<meta http-equiv="refresh" content="{content}">').refresh == (
        f"https://example.org{path}" if path else ""
    )


def test_a_notice_that_moves_on_after_a_while_leads_to_its_target():
    page = read('<meta http-equiv="refresh" content="15; url=/a"><p>We have moved.')
    assert (page.refresh, list(page.related)) == ("", ["https://example.org/a"])


def test_a_title_is_found_after_a_stray_tag_but_not_in_a_drawing():
    assert (
        read("<head><div><svg><g><title>Logo</title></g></svg><title>Otters</title></head>").document.title == "Otters"
    )


def test_a_refresh_that_is_slow_or_for_no_script_is_no_redirect():
    assert read('<meta http-equiv="refresh" content="600; url=/a">').refresh == ""
    assert read('<head><noscript><meta http-equiv="refresh" content="0; url=/a"></noscript>').refresh == ""


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<div id="app"></div><script src="a.js"></script><noscript>Enable JavaScript</noscript>', True),
        ("<p>Loading…</p><script>x()</script>", True),
        ("<p>Short but real.</p><script>x()</script>", False),
        ("<p>Loading the dishwasher is an art.</p><script>x()</script>", False),
    ],
)
def test_a_page_that_needs_javascript_is_noticed(html, expected):
    assert read(html).needs_javascript is expected


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<div>" * 100_000 + "x" + "</div>" * 100_000, "nest"),
        ("<div/>" * 100_000, "nest"),
        ("".join(f'<a href="/{n}">x</a>' for n in range(20_001)), "links to more than 20,000"),
    ],
    ids=["nested", "nested with slashes", "links"],
)
def test_a_page_past_a_limit_is_refused_with_the_reason(html, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(html)


def test_unclosed_paragraphs_and_svg_paths_are_no_nesting():
    assert len(texts("<p>a<br><li>b" * 3000 + "<svg>" + '<path d="M0 0"/>' * 3000 + "</svg>")) == 6000


def test_tags_left_open_in_table_cells_are_no_nesting():
    assert len(texts("<table>" + "<tr><td><font size=2>x<td><b>y</td></tr>" * 2100)) == 4200


TAG_SOUP = st.sampled_from(
    "<a href=x>|<a href='#y' id=z>|</a>|<p>|</p>|<pre>|<h1>|<nav>|<table>|<td>|<b hidden>|</b>|<img alt=q>|<svg>|"
    '<script type=application/ld+json>[1,{"@graph":2}]</script>|<frameset>|<select>|<!--|word| |\0|&#xD800;'.split("|")
)


@given(st.lists(TAG_SOUP, max_size=25).map("".join))
def test_any_markup_gives_a_document_that_can_be_stored(html):
    document = read(html).document
    assert content.decode("", content.encode(document)).blocks == document.blocks
    assert all(block.text.strip() and "\0" not in block.text for block in document.blocks)

import pickle
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.extract.files import read_plain
from searchsite.extract.html.page import read_html
from searchsite.text.documents import layout
from tests.support.web_server import filler

TEX = '<annotation encoding="application/x-tex">x^{2}</annotation>'
MATH = f"<math><semantics><msup><mi>x</mi><mn>2</mn></msup>{TEX}</semantics></math>"
ARTICLE = '<meta property="og:type" content="article">'
MENU = "".join(f'<a href="/{n}">Page {n}</a> ' for n in range(40))
BODY = filler("body")


def page(html, **options):
    return read_html(html, "https://example.org/docs/page", datetime(2025, 6, 1, tzinfo=UTC), **options)


def read(html, **options):
    return page(html, **options).document


def texts(html, **options):
    return [block.text for block in read(html, **options).blocks if block.main]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("2<sup>32</sup> or 10<sup>−3</sup>, e<sup>n + 1</sup>", "2^32 or 10^−3, e^(n + 1)"),
        ("5 m<sup>2</sup> of H<sub>2</sub>O, 101<sub>2</sub>", "5 m² of H2O, 101_2"),
        ("the 1<sup>st</sup>, M<sup>me</sup> Brun, Acme<sup>TM</sup>", "the 1st, Mme Brun, Acme™"),
        ('otter<sup><a href="#n">1</a></sup> seal<a href="#m"><sup>2</sup></a>s', "otter[1] seal[2] s"),
        ("in 2020.<sup>1</sup> An otter<sup>[b]</sup>, a seal<sup>c</sup>", "in 2020.[1] An otter[b], a seal^c"),
        ('otter<a href="#n">1</a>', "otter 1"),
        ("<sup>1</sup>Rarely", "1 Rarely"),
        ("at <del>40</del><ins>25</ins>, <ins>5%</ins><s>9%</s>.", "at 40 25, 5% 9%."),
        ('Backups<span class="badge">new</span>', "Backups new"),
        ('<i class="material-icons">home</i>Start', "Start"),
        ("<span>Ada</span><span>Admin</span> <span>O</span><span>tter</span>", "Ada Admin Otter"),
        ('one<span style="display:block">two</span>three<svg></svg>four<input>five', "one two three four five"),
        ("<label>Red</label><label>Blue</label> <q>so</q>", "Red Blue “so”"),
        ('an <span hidden>old</span> otter<span class="sr-only">opens</span>', "an otter opens"),
        ("Ada<br>\n 1 Otter\n Road<br><br><br>Leeds<br>", "Ada\n1 Otter Road\n\nLeeds"),
        ("<h2>Two<br>lines</h2>", "Two lines"),
        ('<pre><span class="linenos">1</span>a = 1\n<span class="linenos">2</span>  b</pre>', "a = 1\n  b"),
        ('<pre><a href="#L1">1</a>a<br>\n<a href="#L2">2</a>b</pre>', "a\n\nb"),
        ('<table><td class="linenos"><pre>1\n2</pre><td><pre>a\nb</pre></table>', "a\nb"),
        ('<pre class="line-numbers"><span class="n">a</span><span class="m">1</span></pre>', "a1"),
        (f'if <span><span>{MATH}</span><span aria-hidden="true">x2</span></span> grows', "if x^2 grows"),
        (f'<mjx-math aria-hidden="true">x2</mjx-math><mjx-assistive-mml>{MATH}</mjx-assistive-mml>', "x^2"),
        (f'<span style="display: none">{MATH}\n</span><img aria-hidden="true" alt="x^{{2}}">', "x^2"),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(a+1)/2"),
    ],
)
def test_only_parts_of_a_word_are_joined(html, expected):
    assert texts(html) == [expected]


@pytest.mark.parametrize(
    "html",
    [
        "<details><summary></summary><p>Answer</p></details>",
        '<button aria-controls="a"></button><p></p><div id="a" hidden>Answer</div>',
        '<a href="#a"></a><p></p><div id="a" style="display:none">Answer</div>',
        '<b onclick="toggle(\'a\')"></b><p></p><div id="a" style="display:none">Answer</div>',
        '<h3><button aria-expanded="false"></button></h3><div hidden>Answer</div>',
        '<div class="tab-pane" style="display:none">Answer</div>',
        '<body><template id="x">Answer</template><script>show("x")</script>',
        '<p id="error" hidden>Wrong</p><template id="row">{{ name }}</template><script>use("row")</script>Answer',
        "<svg><title>Chart</title><desc>About</desc><text>Ans<tspan>wer</tspan></text></svg>",
        '<svg aria-hidden="true"><text>Logo</text></svg><svg><foreignObject><p>Answer</p></foreignObject></svg>',
        "<svg><switch><foreignObject><p>Answer</p></foreignObject><text>Answer</text></switch></svg>",
    ],
)
def test_text_that_is_a_click_away_or_drawn_is_text(html):
    assert texts(html) == ["Answer"]


def test_streamed_parts_take_the_place_of_their_fallback():
    assert texts(
        '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>End</p></main>'
        '<div hidden id="S:0"><p>One</p><template id="P:1"></template></div><div hidden id="S:1"><p>Two</p></div>'
    ) == ["One", "Two", "End"]


def test_a_shadow_root_is_read_with_its_slots_filled():
    inner = '<x-b><template shadowrootmode="open"><p>Deep <a href="/deep">link</a></p></template></x-b>'
    shadow = f'<h2><slot name="title">Untitled</slot></h2><p><slot>Empty</slot></p>{inner}'
    html = f'<x-a><template shadowrootmode="open">{shadow}</template> <b slot="title">Otters</b></x-a>'
    assert (texts(html), list(read(html).links)) == (["Otters", "Empty", "Deep link"], ["https://example.org/deep"])


@pytest.mark.parametrize(
    ("box", "kind"),
    [
        ('<div class="note"><h3 id="n">Note</h3><p>Mind it.</p></div>', "caption"),
        ('<div class="admonition warning"><p class="admonition-title">Note</p><p>Mind it.</p></div>', "caption"),
        ("<aside><h3>Note</h3><p>Mind it.</p></aside>", "caption"),
        ("<div><h3>Note</h3><p>Mind it.</p></div>", "caption"),
        ('<div class="heading"><h3>Note</h3><p>Its subtitle</p></div>', "h3"),
        ("<section><h3>Note</h3><p>Mind it.</p></section>", "h3"),
        ('<div class="note"><h3>Note</h3><p>One.</p><h3>Other</h3></div>', "h3"),
    ],
)
def test_the_heading_of_a_box_starts_no_section(box, kind):
    assert read(f"<main><p>Before.</p>{box}<p>After.</p></main>").blocks[1][:3] == (kind, "Note", "")


def test_a_top_level_heading_with_an_id_starts_a_section_in_a_plain_div_too():
    html = '<main><p>Before.</p><div><h2 id="s">Steps</h2><p>Wait.</p></div><p>After.</p></main>'
    assert read(html).blocks[1][:3] == ("h2", "Steps", "s")


def test_a_text_file_keeps_its_lines():
    document = read_plain("Title\r\n=====\r\n\r\n\r\n  1.  one \r\n  2.  two\r\n")
    assert [block.text for block in document.blocks] == ["Title\n=====", "  1.  one\n  2.  two"]


def test_text_marked_nosnippet_is_kept_but_not_quoted():
    document = read("<p>Open <span data-nosnippet>secret</span> daily.</p><div data-nosnippet><p>One<p>Two</div>Last")
    assert [block.text for block in document.blocks] == ["Open secret daily.", "One", "Two", "Last"]
    assert [block.text for block in document.for_snippets().blocks] == ["Open daily.", "Last"]


@pytest.mark.parametrize(
    "wrapper", ['div class="layout-sidebar"', 'div id="stickySidebar"', 'body class="sidebar-left"']
)
def test_a_wrapper_named_after_its_sidebar_keeps_the_body(wrapper):
    assert texts(f'<{wrapper}><div class="sidebar">{MENU}</div><h2>Otters</h2><p>{BODY}</p>') == ["Otters", BODY]


def test_a_sidebar_with_a_few_words_of_its_own_is_still_boilerplate():
    assert texts(f'<div class="sidebar"><p>{filler("about", 12)}</p>{MENU}</div><p>{BODY}</p>') == [BODY]


def test_comments_are_set_aside_only_on_an_article():
    html = f'<h1>Otters</h1><p>{BODY}</p><div id="comments"><p>{filler("said", 200)}</p></div>'
    assert (len(texts(ARTICLE + html)), len(texts(html))) == (2, 3)


def test_what_stands_around_the_element_with_the_text_is_boilerplate():
    assert texts(f"<p>Welcome</p><main><h1>Otters</h1><p>{BODY}</p></main><p>Call us</p>") == ["Otters", BODY]


def test_later_posts_stay_with_the_first():
    html = f"{ARTICLE}<article><h1>Otters</h1><p>{BODY}</p></article><article><p>Reply</p></article>"
    assert texts(html) == ["Otters", BODY, "Reply"]


def test_selectors_choose_the_main_text_and_links_are_still_followed():
    html = '<p>Outside</p><nav class="text"><p>One <b class="ad">buy <a href="/shop">now</a></b> two</p></nav>'
    document = read(html, content=".text", ignore=".ad")
    assert [(block.text, block.main) for block in document.blocks] == [("Outside", False), ("One two", True)]
    assert list(document.links) == ["https://example.org/shop"]
    assert texts(html, content="#absent") == ["Outside"]
    everything = read(html, content="*")
    assert (everything.main_text(), len(everything.links)) == ("Outside\nOne buy now two", 1)


def test_a_tracking_pixel_is_no_image_of_the_page():
    images = read('<img src="/pixel?1" width="2" height="1" alt=""><img src="/otter.png" width="200">').images
    assert list(images) == ["https://example.org/otter.png"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<h1>Acme</h1><div id="root"></div>', True),
        ("<h1>Acme</h1><app-root>Loading…</app-root>", True),
        ('<div id="root"><p>Built on the server.</p></div>', False),
        (f'<p>{BODY}</p><div id="app"></div>', False),
    ],
)
def test_a_shell_is_known_by_its_empty_mount_point(body, expected):
    assert page(f"{body}<script>start()</script>").needs_javascript is expected


SOUP = st.sampled_from(
    "<table>|</table>|<tr>|<td colspan=2>|<th>|<ol start=x>|<li>|</ol>|<br>|<sup>|</sup>|<sub>|<del>|</del>|<pre>|<h2>"
    "|<p>|</p>|<a href=#n>|</a>|<div class=note>|</div>|<b data-nosnippet>|</b>|<span class=badge>|</span>|<math>|<nav>"
    "|<template shadowrootmode=open>|</template>|<slot>|<template id=B:0>|<div hidden id=S:0>|word|12| |&shy;".split(
        "|"
    )
)


@given(st.lists(SOUP, max_size=30).map("".join))
def test_any_markup_gives_clean_text_and_a_layout_that_fits(html):
    parsed = page(html)
    document = parsed.document
    tokens = document.layout.split()
    assert all(block.text.strip() and block.text.isascii() for block in document.blocks)
    assert all(block.text == block.text.strip() for block in document.blocks if block.kind != "code")
    assert not tokens or sum(int(token) for token in tokens if token.isdigit()) == len(document.blocks)
    assert tokens.count(layout.CLOSE) == document.layout.count("(")
    assert pickle.loads(pickle.dumps(parsed)).document == document

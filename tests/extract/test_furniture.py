"""What wikis and documentation generators put around a page's text, and in it."""

import pytest

from tests.extract.test_structure import MATH, read, texts

TEXT = "<h1>Otters</h1><p>They swim.</p>"
LOG_OUT = '<a href="/?do=logout">Log Out</a>'


@pytest.mark.parametrize(
    "html",
    [
        f'<a class="md-skip" href="#a">Zum Inhalt</a>{TEXT}',
        f'<div><a href="#a">Skip to main content</a></div>{TEXT}',
        f'<header><h1><a href="/">Our long-named wiki</a></h1><p>Tools</p><form role="search"></form></header>{TEXT}',
        f"<p>Light</p><main>{TEXT}</main><h2>Navigation menu</h2>",
        f'<article><div class="tocMobile theme-doc-toc"><button>On this page</button></div>{TEXT}</article>',
        f'{TEXT}<ul class="table-of-contents"><li><a href="#a">Swimming</a></ul>',
        f'<article>{TEXT}<footer class="doc-footer"><a href="/edit">Edit this page</a></footer></article>',
        f'<main><div id="siteSub">From Wiki</div>{TEXT}<div class="printfooter">Retrieved from</div></main>',
        f'{TEXT}<div class="secedit"><form><button>Edit</button></form></div>',
        '<h1>Otters<span class="mw-editsection">[<a href="?action=edit">edit</a>]</span></h1><p>They swim.</p>',
    ],
)
def test_furniture_is_no_main_text(html):
    assert texts(html) == ["Otters", "They swim."]


@pytest.mark.parametrize(
    "html",
    [
        '<header><h1><a href="/post">Kept</a></h1><a href="/ada"></a></header>',
        '<div class="accordion-header"><button>Kept</button></div>',
        '<article><blockquote><footer class="blockquote-footer">Kept</footer></blockquote></article>',
        '<h2><a class="toc-backref" href="#a">Kept</a></h2>',
        '<p class="skipped">Kept</p>',
    ],
)
def test_text_that_only_looks_like_furniture_stays(html):
    assert texts(html) == ["Kept"]


@pytest.mark.parametrize(
    "account",
    [
        "<p>Logged in as: <bdi>Ada Quill</bdi> (<bdi>quill</bdi>)</p>",
        '<div>Signed in as <a href="/people/quill">quill</a></div>',
        f"<div>Welcome, <b>Quill</b>. {LOG_OUT}</div>",
        '<a href="/leave">Log out (quill)</a>',
        f'<div id="x__usertools"><p>Angemeldet als: Quill</p>{LOG_OUT}</div>',
        f'<div class="dropdown"><b>quill</b><div class="user-menu">{LOG_OUT}</div></div>',
        '<ul id="p-personal"><li id="pt-userpage"><a href="/Benutzer:Ada_Quill">Ada Quill</a>'
        '<li><a href="/Spezial:Beiträge/Ada_Quill">Beiträge</a>'
        '<li id="pt-logout"><a href="/Abmelden">Abmelden</a></ul>',
    ],
)
def test_who_is_signed_in_is_not_stored(account):
    document = read(f"{account}<main>{TEXT}</main>")
    assert ("quill" in repr(document).lower(), document.main_text()) == (False, "Otters\nThey swim.")


def test_an_account_menus_other_links_are_followed():
    links = read(f'<nav class="user-nav"><a href="/rota">Rota</a>{LOG_OUT}</nav>').links
    assert [mention.text for mentions in links.values() for mention in mentions] == ["Rota", "Log out"]


@pytest.mark.parametrize(
    "html",
    ["<p>Logged in as root, run it.</p>", "<pre>Logged in as ada</pre>", "<main><p>Signed in as ada</p></main>"],
)
def test_a_manual_may_speak_of_signing_in(html):
    assert len(texts(html)) == 1


def tabs(*labels):
    return "".join(f'<li role="tab">{label}</li>' for label in labels)


@pytest.mark.parametrize(
    "html",
    [
        f"<ul>{tabs('Linux', 'Mac')}</ul>"
        '<div><div role="tabpanel">apt</div><div role="tabpanel" hidden>brew</div></div>',
        '<div class="tabbed-labels"><label>Linux</label><label>Mac</label></div>'
        '<div class="tabbed-block">apt</div><div class="tabbed-block">brew</div>',
        '<a data-toggle="tab" href="#m">Mac</a><a data-toggle="tab" href="#l">Linux</a>'
        '<div class="tab-pane" id="l">apt</div><div class="tab-pane" id="m">brew</div>',
    ],
)
def test_a_tabs_label_stands_above_its_content(html):
    assert texts(html * 2) == ["Linux", "apt", "Mac", "brew"] * 2


def test_tabs_nest():
    inner = f'{tabs("Old", "New")}<p role="tabpanel">yum</p><p role="tabpanel">dnf</p>'
    html = f'{tabs("Linux", "Mac")}<div role="tabpanel">{inner}</div><div role="tabpanel">brew</div>'
    assert texts(html) == ["Linux", "Old", "yum", "New", "dnf", "Mac", "brew"]


def test_a_checkbox_shows_its_state_unless_it_folds_a_menu():
    html = (
        '<input type="checkbox" class="md-toggle"><li><input type="checkbox" checked>Bail<li><input type=checkbox> Row'
    )
    assert texts(html) == ["☑ Bail", "☐ Row"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (r'if <span class="math">\(\frac{a+1}{\pi}\)</span> grows', "if (a+1)/π grows"),
        (r'<div class="arithmatex">\[x^{2}\]</div>', "x^2"),
        (r'<script src="/mathjax.js"></script><p>$5 or $9, $$\alpha$$ <code>\(a\)</code>', r"$5 or $9, α \(a\)"),
        (r'<p><span class="MathJax_Preview">x2</span><script type="math/tex">x^{2}</script>', "x^2"),
        (f'<p><span class="MathJax">x2{MATH}</span><script type="math/tex">x^{{2}}</script>', "x^2"),
        (r'<span class="math">\(a\href\)</span>', "a href"),
        (r'<math alttext="\pi"></math>', "π"),
        (r"<p>In math class, match \(a\) for $$5$$.", r"In math class, match \(a\) for $$5$$."),
    ],
)
def test_a_formula_is_no_tex_and_is_read_once(html, expected):
    assert texts(html) == [expected]


def test_meta_tags_give_the_author_the_tags_and_the_version():
    tags = {"article:author": "https://example.org/ada", "dc.creator": "Ada", "docsearch:version": "2.1,latest"}
    head = "".join(f'<meta name="{name}" content="{value}">' for name, value in (tags | {"keywords": "a, b"}).items())
    assert (read(head).author, read(head).tags, read(head).version) == ("Ada", ["a", "b"], "2.1")
    tagged = read(head + '<meta property="article:tag" content="c"><meta property="article:tag" content="d">')
    assert (tagged.tags, tagged.keywords) == (["c", "d"], ["a", "b", "c", "d"])


@pytest.mark.parametrize(
    "selector", [":is(main, article) p", "body :where(main) p", ":is(h2) ~ p", ':is([title="a :b"]) p', r".md\:x p"]
)
def test_a_selector_may_start_with_a_pseudo_class(selector):
    html = '<p>Out</p><main title="a :b" class="md:x"><div><h2></h2><hr><p>In</p></div></main>'
    assert (texts(html, content=selector), texts(html, ignore=selector)) == (["In"], ["Out"])

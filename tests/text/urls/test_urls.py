import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.text.urls import canonical, front_of, names_anchor, parts_of, resolve, with_fragment

URL_LIKE = st.text("ab%2Ff/.?&=;#:@[]+ é\\\0~", max_size=30).map("http://example.org/{}".format)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("https://example.org.:443/a/../b#top", "https://example.org/b"),
        ("https://example.org/?b=2&utm_source=x&a=1&fbclid=9", "https://example.org/?a=1&b=2"),
        ("https://example.org/?tag=b&tag=a", "https://example.org/?tag=b&tag=a"),
        ("https://example.org/item;jsessionid=AB.n2?id=7&PHPSESSID=x", "https://example.org/item?id=7"),
        ("https://example.org/(S(abc123))/page.aspx", "https://example.org/page.aspx"),
        ("https://example.org/?sid=0123456789abcdef0123456789abcdef", "https://example.org/"),
        ("https://example.org/(X(1)S(abc123))/page.aspx", "https://example.org/page.aspx"),
        ("https://example.org/item%3Bjsessionid=AB?id=7;jsessionid=AB", "https://example.org/item?id=7"),
        ("https://example.org/item?id=7&amp;PHPSESSID=x", "https://example.org/item?id=7"),
        ("https://example.org/?s=0123456789abcdef0123456789abcdef&t=7", "https://example.org/?t=7"),
        ("https://example.org/story?sid=42", "https://example.org/story?sid=42"),
        ("https://example.org/?p=a.git;a=log", "https://example.org/?p=a.git;a=log"),
        ("https://example.org/?/a/route", "https://example.org/?/a/route"),
        ("https://user:secret@example.org/%7ea b", "https://example.org/~a%20b"),
        ("https://bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC"),
        ("https://example.org/c%2b%2B/a+b%252B", "https://example.org/c%2B%2B/a+b%252B"),
        ("http://[::1]:8000/", "http://[::1]:8000/"),
    ],
)
def test_spellings_of_a_url_become_one(url, expected):
    assert canonical(url) == expected


@pytest.mark.parametrize(
    "url",
    ["", "file:///etc/passwd", "javascript:void(0)", "mailto:a@example.org", "http://[x]/", "http://a:b/", "http:///"],
)
def test_what_is_no_web_address_is_none(url):
    assert canonical(url) is None


@given(URL_LIKE | st.text(max_size=30) | st.text(max_size=12).map("https://{}/".format))
def test_a_canonical_url_is_ascii_and_stays_as_it_is(text):
    if url := canonical(text):
        assert url.isascii()
        assert url.isprintable()
        assert canonical(url) == url
        assert url.startswith(parts_of(url).origin + parts_of(url).path)


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("c.html#x", ("https://example.org/a/c.html", "x")),
        ("#x", ("https://example.org/a/b.html?q=1", "x")),
        ("?q=2", ("https://example.org/a/b.html?q=2", "")),
        (" ..\\up\n.html ", ("https://example.org/up.html", "")),
        ("//other.example/", ("https://other.example/", "")),
        ("http://[your-site]/", (None, "")),
    ],
)
def test_links_resolve_as_in_a_browser(href, expected):
    assert resolve("https://example.org/a/b.html?q=1", href) == expected


@pytest.mark.parametrize(
    ("base", "href", "expected"),
    [
        ("/kept/https://old.example/start", "next", "/kept/https://old.example/next"),
        ("/kept/https://old.example/a/b", "../c?x=1", "/kept/https://old.example/c?x=1"),
        ("/a/", "b//c", "/a/b//c"),
        ("/a//b/", "../../c", "/a/c"),
        ("//a/b", "c", "//a/c"),
        ("/a/b", "../../../c", "/c"),
    ],
)
def test_two_slashes_in_a_path_are_kept(base, href, expected):
    assert resolve(f"https://example.org{base}", href)[0] == f"https://example.org{expected}"


@pytest.mark.parametrize(
    ("fragment", "route"),
    [
        ("/guide", "#/guide"),
        ("!/café", "#!/caf%C3%A9"),
        ("/guide?id=setup", "#/guide"),
        ("/guide#setup", "#/guide"),
        ("/order?id=7", "#/order?id=7"),
        ("/", ""),
        ("/?id=setup", ""),
    ],
)
def test_a_route_in_the_fragment_is_a_page_of_its_own(fragment, route):
    front = "https://example.org/app/"
    assert canonical(f"{front}#{fragment}") == front + route
    assert resolve(f"{front}#/other", f"#{fragment}", routes=True) == (front + route, "")
    assert resolve(f"{front}#/other", f"#{fragment}") == (front, fragment)


def test_a_route_is_no_part_of_the_path_and_takes_no_anchor():
    url = "https://example.org/app/#/guide/?a=1"
    assert parts_of(url) == ("https", "example.org", "/app/", "")
    assert (front_of(url), with_fragment(url, "top")) == (None, url)
    assert resolve(url, "logo.png")[0] == "https://example.org/app/logo.png"


def test_fragments_are_found_as_a_browser_finds_them():
    anchors = frozenset(["a:b", "c%3Ad"])
    fragments = ["a%3Ab", "c%3Ad", "top", "", "!/route", ":~:text=x", "A:B", "absent"]
    assert [names_anchor(fragment, anchors) for fragment in fragments] == [True] * 6 + [False] * 2
    assert with_fragment("https://example.org/", 'a b"') == "https://example.org/#a%20b%22"


PATHS = st.lists(st.sampled_from([*"//aB1.~-_;", "..", "%41"]), min_size=1, max_size=5).map("".join)
ORIGINS = st.sampled_from(
    ["http://Example.org.:80", "https://0x7f.1:8443", "http://xn--", "http://a_b", "http://[::1]"]
)


@given(ORIGINS, PATHS)
def test_a_plain_url_is_spelled_as_the_parsers_would(origin, path):
    """An empty query changes nothing, but leaves the short cut."""
    assert canonical(f"{origin}/{path}") == canonical(f"{origin}/{path}?")


@given(st.sampled_from(["http://a.example/", "http://a.example:81/b//c/d?e=/f"]), st.just("") | ORIGINS, PATHS)
def test_a_plain_link_leads_where_the_parsers_would(base, origin, path):
    assert resolve(base, origin + path) == resolve(base, f"{origin}{path}?")

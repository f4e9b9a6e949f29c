import gzip
import zlib

from tests.crawler.scenarios import in_turn, scenario
from tests.support.web_server import Answer, moved, page_html, plain

MB = 2**20


def offer(site, answers, **options):
    """Links to these answers, and to one good page."""
    site.page("/", links=[*answers, "/good"])
    site.page("/good", "otter")
    site.answers |= answers
    return site.crawl(**options)


def pdf(text):
    stream = f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    file, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{file}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF"


@scenario
def test_plain_text_and_pdf_are_indexed_and_a_broken_pdf_is_skipped(site):
    files = {
        "/notes": plain("An otter in plain text"),
        "/paper": Answer(pdf("An otter on paper"), type="application/octet-stream"),
        "/broken": Answer("%PDF-1.4 and no more", type="application/pdf"),
    }
    yield offer(site, files)
    assert (site.found("otter"), site.state("/broken")) == (["/good", "/notes", "/paper"], "skipped")


@scenario
def test_other_types_are_skipped_without_waiting_for_their_body(site):
    yield offer(site, {"/film": Answer(type="video/mp4", headers={"Content-Length": MB})})
    assert (site.state("/film"), "video/mp4" in site.reason("/film")) == ("skipped", True)


@scenario
def test_a_page_with_no_type_is_judged_by_its_content(site):
    yield offer(site, {"/page": Answer(page_html("untyped", "otter"), type=None), "/image": Answer(b"\x89PNG otter")})
    assert site.found("otter") == ["/good", "/page"]


@scenario
def test_pages_over_the_limit_are_skipped_also_when_they_come_compressed(site):
    bomb = Answer(gzip.compress(b"<p>" + b" " * 60 * MB), headers={"Content-Encoding": "gzip"})
    yield offer(site, {"/bomb": bomb, "/declared": Answer(headers={"Content-Length": 11 * MB})})
    assert site.reason("/bomb") == site.reason("/declared") == "too large: its size is over 10 MB"
    assert site.found("otter") == ["/good"]


@scenario
def test_a_sitemap_that_unpacks_to_too_much_spoils_nothing(site):
    site.answers["/sitemap.xml"] = Answer(gzip.compress(b"<urlset>" + b" " * 60 * MB), type="application/gzip")
    yield offer(site, {})
    assert (site.found("otter"), site.state("/sitemap.xml")) == (["/good"], "skipped")


@scenario
def test_a_page_whose_compression_is_a_lie_fails_alone(site):
    yield offer(site, {"/lie": Answer(page_html("lie"), headers={"Content-Encoding": "gzip"})})
    assert (site.found("otter"), site.state("/lie")) == (["/good"], "failed")
    assert "compression" in site.reason("/lie")


@scenario
def test_gzip_is_read_under_its_old_name_twice_over_and_with_a_comment_after_it(site):
    def packed(name, encoding, more=lambda body: body, body="otter"):
        return Answer(more(gzip.compress(page_html(name, body).encode())), headers={"Content-Encoding": encoding})

    answers = {
        "/old": packed("old", "x-gzip"),
        "/twice": packed("twice", "gzip", gzip.compress),
        "/comment": packed("comment", "gzip", lambda body: body + b"<!-- cached -->"),
        "/large": packed("large", "x-gzip", body="otter" + " " * 11 * MB),
        "/archive": Answer(gzip.compress(b"<p>otter"), type="application/gzip"),
    }
    yield offer(site, answers)
    assert site.found("otter") == ["/comment", "/good", "/old", "/twice"]
    assert "10 MB" in site.reason("/large")
    assert "type" in site.reason("/archive")


@scenario
def test_headers_that_a_browser_puts_up_with_cost_no_page(site):
    def sloppy(name, headers, chunked=False):
        html = page_html(name, "otter")
        body = f"{len(html):x}\r\n{html}\r\n0\r\n\r\n" if chunked else html
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{headers.format(length=len(html))}\r\n\r\n"
        return Answer(head + body, verbatim=True)

    answers = {
        "/chunked": sloppy("chunked", "Content-Length: {length}\r\nTransfer-Encoding: chunked", chunked=True),
        "/doubled": sloppy("doubled", "Content-Length: {length}\r\nContent-Length: {length}"),
        "/short": sloppy("short", "Content-Length: 20"),
        "/warning": sloppy("warning", "Use of uninitialized value at line 3\r\nContent-Length: {length}"),
    }
    noindex = sloppy("noindex", "a stray line\r\nX-Robots-Tag : noindex")
    yield offer(site, answers | {"/noindex": noindex, "/other": Answer("220 ready\r\n\r\n", verbatim=True)})
    assert site.found("otter") == sorted([*answers, "/good"])
    assert site.reason("/other") == "the answer is not valid HTTP"


@scenario
def test_a_guard_against_robots_replaces_no_page(site):
    yield offer(site, {"/poem": Answer("<title>Just a moment</title><p>An otter dives, and is gone.")})
    assert site.found("otter") == ["/good", "/poem"]
    site.answers["/good"] = Answer("<title>Just a moment...</title><p>We are checking your browser.")
    site.answers["/poem"] = Answer("<title>Making sure you're not a bot!</title><script src=/check.js></script>")
    yield site.crawl()
    assert site.found("otter") == ["/good", "/poem"]


@scenario
def test_a_cut_off_page_is_indexed_as_far_as_it_goes_but_never_replaces_a_whole_one(site):
    def cut(html):
        return Answer(html[:-30], headers={"Content-Length": len(html)}, hang_up=True)

    yield offer(site, {"/cut": cut(page_html("cut", "otter and more words"))})
    assert site.found("otter") == ["/cut", "/good"]
    site.answers["/good"] = cut(page_html("other"))
    yield site.crawl()
    assert site.found("otter") == ["/cut", "/good"]


@scenario
def test_a_page_that_was_cut_off_once_is_asked_for_again(site):
    html = page_html("again", "padding " * 50 + "otter")
    cut = Answer(html[:-300], headers={"Content-Length": len(html)}, hang_up=True)
    yield offer(site, {"/cut": in_turn(cut, Answer(html))})
    assert site.found("otter") == ["/cut", "/good"]


@scenario
def test_malformed_and_overlong_links_spoil_nothing(site):
    long = "/" + "x" * 3000
    odd = ["http://[bad", "http://", "http://127.0.0.1:99999/", "javascript:go()", "mailto:a@b", "/%zz", "/a\0b"]
    site.page("/", "ot\0 otter", [*odd, long, " /with space\n"], title="a\0b")
    site.page("/with%20space", "otter")
    yield site.crawl()
    assert site.found("otter") == ["/", "/with%20space"]
    assert (site.requests(long), "too long" in site.reason(long)) == ([], True)


@scenario
def test_visit_ids_make_no_new_pages(site):
    site.page("/", links=["/a;jsessionid=1A2B", "/a;jsessionid=3C4D", "/a?PHPSESSID=77", "/a"])
    site.page("/a")
    yield site.crawl()
    assert site.paths() == ["/", "/a"]


@scenario
def test_a_redirect_that_only_adds_a_visit_id_is_followed(site):
    yield offer(site, {"/a": moved("/a;jsessionid=1A", 302), "/a;jsessionid=1A": Answer(page_html("visit", "otter"))})
    assert site.found("otter") == ["/a", "/good"]


@scenario
def test_redirects_that_loop_never_end_or_lead_nowhere_fail(site):
    site.answers |= {"/pong": moved("/ping")} | {f"/on/{n}": moved(f"/on/{n + 1}") for n in range(50)}
    bad = {"/self": moved("/self"), "/ping": moved("/pong"), "/on/0": moved("/on/1"), "/blank": Answer(status=302)}
    bad |= {"/mail": moved("mailto:a@b"), "/bracket": moved("http://[bad")}
    yield offer(site, bad)
    assert {path: site.state(path) for path in bad} == dict.fromkeys(bad, "failed")
    assert len(site.requests("/on/")) <= 11


@scenario
def test_a_redirect_may_be_spelt_in_utf_8_or_latin_1(site):
    site.page("/caf%C3%A9", "otter")
    site.page("/th%E9", "otter")
    yield offer(site, {"/a": moved("/café".encode().decode("latin-1")), "/b": moved("/thé")})
    assert site.found("otter") == ["/caf%C3%A9", "/good", "/th%E9"]


@scenario
def test_odd_statuses_and_headers_spoil_nothing(site):
    odd = {f"/{status}": Answer(status=status) for status in (204, 304, 401, 999)}
    headers = {"ETag": "\xff", "Set-Cookie": "=;;\xe9", "Last-Modified": "soon", "X-Long": "x" * 20_000}
    yield offer(site, odd | {"/headers": Answer(page_html("headers", "otter"), headers=headers)})
    assert site.found("otter") == ["/good", "/headers"]
    assert [site.state(path) for path in odd] == ["skipped", "failed", "failed", "failed"]


@scenario
def test_answers_may_be_chunked_deflated_or_of_no_stated_length(site):
    def answer(name, encode, **headers):
        return Answer(
            encode(page_html(name, "otter").encode()), headers={"Content-Length": None} | headers, hang_up=True
        )

    answers = {
        "/chunked": answer(
            "a", lambda html: b"%x\r\n%s\r\n0\r\n\r\n" % (len(html), html), **{"Transfer-Encoding": "chunked"}
        ),
        "/deflated": answer("b", lambda html: zlib.compress(html, wbits=-15), **{"Content-Encoding": "deflate"}),
        "/open-ended": answer("c", bytes),
        "/plain": answer("d", bytes, **{"Content-Encoding": "UTF-8"}),
    }
    yield offer(site, answers)
    assert site.found("otter") == sorted([*answers, "/good"])


@scenario
def test_a_cookie_that_is_not_ascii_does_not_lock_the_site(site):
    site.page("/", links=["/a"], headers={"Set-Cookie": "town=K\xf6ln"})
    site.page("/a", "otter")
    yield site.crawl()
    assert site.found("otter") == ["/a"]


@scenario
def test_a_passing_fault_is_tried_again_and_an_error_page_is_never_indexed(site):
    error = Answer(page_html("error", "otter"), 500)
    yield offer(site, {"/flaky": in_turn(error, Answer(page_html("flaky", "otter"))), "/broken": error})
    assert (site.found("otter"), site.paths().count("/broken")) == (["/flaky", "/good"], 3)


@scenario
def test_exact_and_near_copies_become_one_result(site):
    text = " ".join(page_html(number).partition("<p>")[2].partition("</p>")[0] for number in range(5))
    endings = {"/a": "Monday", "/b": "Monday", "/c": "Tuesday"}
    yield offer(
        site, {path: Answer(page_html("copy", f"{text} seal. Printed on {end}")) for path, end in endings.items()}
    )
    assert len(site.found("seal")) == 1


@scenario
def test_short_pages_that_share_a_template_stay_apart(site):
    menu = "<nav>" + "Home Products About Contact Terms Privacy Careers Press " * 10 + "</nav>"
    html = "<title>Shop</title>{}<main><h1>{}</h1><p>A seal, in stock.</p></main>"
    yield offer(site, {f"/{name}": Answer(html.format(menu, name)) for name in ("grey", "harp", "monk")})
    assert site.found("seal") == ["/grey", "/harp", "/monk"]


@scenario
def test_a_site_that_answers_200_to_any_path_is_noticed(site):
    site.otherwise = lambda asked: Answer(page_html("sorry", f"No otter lives at {asked.path}"))
    site.page("/", links=["/good", "/typo", "/other/typo"])
    site.page("/good", "otter")
    yield site.crawl()
    assert (site.found("otter"), site.state("/typo")) == (["/good"], "gone")


@scenario
def test_a_site_that_answers_any_path_with_its_front_page_keeps_that_page(site):
    site.page("/", "otter", ["/typo"])
    site.otherwise = site.answers["/"]
    yield site.crawl()
    assert (site.found("otter"), site.state("/typo")) == (["/"], "gone")


@scenario
def test_a_site_that_redirects_any_wrong_path_to_a_real_page_keeps_that_page(site):
    site.otherwise = moved("/good", 302)
    yield offer(site, {"/typo": site.otherwise})
    assert site.found("otter") == ["/good"]


@scenario
def test_a_page_that_is_empty_without_javascript_is_skipped_with_that_reason(site):
    shell = Answer('<title>App</title><div id="root"></div><script src="/app.js"></script>')
    yield offer(site, {"/app": shell}, render="never")
    assert (site.state("/app"), "JavaScript" in site.reason("/app")) == ("skipped", True)


@scenario
def test_a_page_keeps_its_declared_publication_date(site, orbweave):
    site.page("/", "walrus", head='<meta property="article:published_time" content="2021-03-04T05:06:07Z">')
    yield site.crawl()
    assert orbweave.api("search", q="walrus")["results"][0]["published"].startswith("2021-03-04T05:06:07")


@scenario
def test_all_of_5000_links_on_a_page_are_kept(site):
    site.page("/", links=[f"/{number}" for number in range(5000)])
    yield site.crawl(pages=1)
    assert (site.standing("/")["children"], site.state("/4999")) == (5000, "queued")


@scenario
def test_an_application_in_a_folder_that_answers_200_to_any_path_is_noticed(site):
    site.page("/app/", links=["/app/old", "/app/old/index.html", "/app/404"])
    site.answers["/app/404"] = Answer("<title>Ticket - 404</title><p>The printer is out of paper.</p>")
    sorry = Answer("<title>Our shop</title><p>Sorry, there is nothing to see at this address.</p>")
    site.otherwise = lambda asked: sorry if asked.path.startswith("/app/") else Answer(status=404)
    yield site.crawl("/app/")
    assert [site.state(f"/app/{path}") for path in ("old", "old/index.html", "404")] == ["gone", "gone", "indexed"]


@scenario
def test_xhtml_may_close_a_script_in_its_opening_tag(site):
    head = '<head><title/><script src="a.js" /></head>'
    page = f'<html xmlns="http://www.w3.org/1999/xhtml">{head}<body><p>An<br/>otter</p></body></html>'
    yield offer(site, {"/x": Answer(page, type="application/xhtml+xml")})
    assert site.found("otter") == ["/good", "/x"]


@scenario
def test_a_links_query_is_sent_in_the_encoding_of_its_page(site):
    page = '<p>Un café <a href="/thé?q=crème">noir</a>'.encode("cp1252")
    yield offer(site, {"/old": Answer(page, type="text/html; charset=iso-8859-1")})
    assert "/th%C3%A9?q=cr%E8me" in site.paths()


@scenario
def test_an_error_page_is_known_though_it_shows_the_query_and_a_request_id(site):
    site.otherwise = lambda asked: Answer(
        f"<title>Acme</title><p>Even the otter looked for {asked.path} in vain. Request f{len(site.asked)}-{asked.at}"
    )
    yield offer(site, {"/lost": site.otherwise, "/lost/too?lang=en": site.otherwise})
    assert site.found("otter") == ["/good"]


@scenario
def test_an_error_page_is_known_by_its_title(site):
    titles = ["Acme » Page not found", "Not Found (404)", "Oops! That page can’t be found.", "403 Forbidden"]
    yield offer(site, {f"/e{n}": Answer(f"<title>{title}</title><p>otter") for n, title in enumerate(titles)})
    assert site.found("otter") == ["/good"]

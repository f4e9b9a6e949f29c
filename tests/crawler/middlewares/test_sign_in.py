import itertools
from urllib.parse import parse_qs

import pytest

from crawler.middlewares.sign_out import says_sign_out, signs_out
from searchsite.corpus.viewers import OPERATOR
from searchsite.operations.diagnosis.why import explain
from tests.crawler.scenarios import scenario, sitemap
from tests.support.web_server import Answer, moved, page_html, plain

FORM = """<title>Sign in</title><form method=post action="{}"><input type=hidden name=csrf value=k3>
    <input name=user><input type=password name=secret><button>Go</button></form>"""


class Members:
    """Puts a site's pages behind a form at /login."""

    def __init__(self, site, pages, closed=None, refusal=None, action="/login"):
        self.site, self.pages, self.sessions, self._ids = site, pages, set(), itertools.count()
        self.form = Answer(FORM.format(action), headers={"Set-Cookie": "csrf=k3"})
        self.closed, self.refusal = closed or moved("/login?next=1", 302), refusal or self.form
        self.ends_after, self.forbidden = set(), set()
        site.answers["/login"], site.otherwise = self._login, self._page
        site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /login")

    def crawl(self, password="a&b c", **options):
        return self.site.crawl(login=self.site.url("/login"), login_as=f"ann:{password}", **options)

    def passwords_sent(self):
        return sum(each.method == "POST" for each in self.site.asked)

    def _login(self, asked):
        if asked.method == "GET":
            return self.form
        is_right = parse_qs(asked.body.decode()) == {"csrf": ["k3"], "user": ["ann"], "secret": ["a&b c"]}
        if not is_right or "csrf=k3" not in asked.headers["Cookie"] or asked.headers["Origin"] != self.site.origin:
            return self.refusal
        self.sessions.add(cookie := f"sid={next(self._ids)}")
        return moved("/", 303, **{"Set-Cookie": cookie})

    def _page(self, asked):
        if asked.path not in self.pages:
            return Answer("No such page", 404)
        if self.sessions.isdisjoint((asked.headers["Cookie"] or "").split("; ")) or asked.path in self.forbidden:
            return self.closed
        if asked.path in self.ends_after:
            self.ends_after.remove(asked.path)
            self.sessions.clear()
        return Answer(page_html(self.site.url(asked.path), "otter", self.pages[asked.path]))


WALL = FORM.format("/login")
WAYS_TO_CLOSE = [moved("/login?next=1", 302), Answer(WALL), Answer(WALL, 403), Answer(status=401)]


@scenario
def test_the_crawler_signs_in_once_and_again_for_each_session_that_ends(new_site):
    many = [f"/p{number}" for number in range(12)]
    pages = {"/": ["/a"], "/a": ["/b"], "/b": many} | {path: [] for path in many}
    clubs = [Members(new_site(), pages, closed) for closed in WAYS_TO_CLOSE]
    for club in clubs:
        club.ends_after = {"/a", "/b"}
    yield [seed for club in clubs for seed in club.crawl()]
    for club in clubs:
        assert (club.site.found("otter"), club.passwords_sent()) == (sorted(pages), 3)


@scenario
def test_pages_that_are_closed_to_the_user_cause_no_loop(site):
    closed = [f"/board{number}" for number in range(10)]
    club = Members(site, {"/": [*closed, "/a"], "/a": []} | {path: [] for path in closed})
    club.forbidden = set(closed)
    yield club.crawl()
    assert (site.found("otter"), club.passwords_sent()) == (["/", "/a"], 2)
    assert "credentials do not open it" in site.reason("/board3")


@scenario
def test_a_wrong_password_is_sent_once_and_removes_no_page(new_site):
    refusals = [Answer(WALL), moved("/login?failed=1", 302), Answer(status=401), Answer("Wrong. Go back.")]
    clubs = [Members(new_site(), {"/": []}, refusal=refusal) for refusal in refusals]
    yield [seed for club in clubs for seed in club.crawl()]
    yield [seed for club in clubs for seed in club.crawl("wrong")]
    for club in clubs:
        assert (club.passwords_sent(), club.site.found("otter")) == (1, ["/"])
        assert "login_as" in club.site.row().status.problem


@scenario
def test_a_login_wall_is_no_content(new_site):
    clubs = [Members(new_site(), {"/": []}, closed) for closed in WAYS_TO_CLOSE[:3]]
    single_sign_on = new_site()
    single_sign_on.answers["/"] = moved("/ask?client_id=wiki&redirect_uri=back", 302)
    single_sign_on.page("/ask", "Sign in with your name")
    sites = [single_sign_on, *(club.site for club in clubs)]
    for site in sites:
        site.answers.pop("/robots.txt", None)
    sites.append(Members(new_site(), {"/": []}).site)  # its robots.txt bans the form
    yield [seed for site in sites for seed in site.crawl()]
    for site in sites:
        assert (site.found("sign"), "needs sign-in" in site.row().status.problem) == ([], True)


@scenario
def test_the_password_goes_to_no_other_host(new_site):
    other, by_action, by_redirect = new_site(), new_site(), new_site()
    clubs = Members(by_action, {"/": []}, action=other.url("/take")), Members(by_redirect, {"/": []}, action="/pass")
    by_redirect.answers["/pass"] = moved(other.url("/take"), 307)
    yield [seed for club in clubs for seed in club.crawl()]
    assert other.asked == []
    assert all(f"would send the password to {other.origin}" in club.site.row().status.problem for club in clubs)


@scenario
def test_with_any_credentials_no_link_or_redirect_signs_out(new_site):
    private, public = new_site(), new_site()
    for site in (private, public):
        site.page("/", links=[("/bye", "Log out"), "/?do=logout", "/away", ("/help", "How to log out")])
        site.answers["/away"] = moved("/logout", 302)
    yield private.crawl(header="X-Key: k", check_external="on") + public.crawl()
    assert sorted(private.paths()) == ["/", "/away", "/help"]
    assert private.reason("/logout") == "it would sign the crawler out"
    assert {"/bye", "/?do=logout", "/logout"} < set(public.paths())


BUTTONS = """<a href="/page/delete?id=1">Go</a> <a href="/x?n=1">Delete this page</a> <a href="/x?n=1">✕</a>
    <a href="/ship" data-method="post">Ship it</a> <a href="/z" onclick="return confirm('Sure?')"><i></i></a>
    <a href="/bugs/1">Slow start</a> <a href="/bugs/1" data-method="delete">Delete</a> <a href="/away">More</a>
    <a href="/y?n=2" rel="nofollow">Remove</a> <a href="/how">How to delete a page</a>
    <a href="/api/delete">DELETE</a>"""
READ = ["/", "/api/delete", "/away", "/bugs/1", "/how"]


def with_buttons(site):
    site.page("/", BUTTONS)
    site.answers["/away"] = moved("/bugs/1/close", 302)
    site.answers["/sitemap.xml"] = sitemap(site.url("/?action=purge"))


@scenario
def test_with_any_credentials_nothing_that_acts_is_requested_and_why_says_so(new_site):
    private, public_at_first = new_site(), new_site()
    for site in (private, public_at_first):
        with_buttons(site)
    yield private.crawl(header="X-Key: k", check_external="on") + public_at_first.crawl()
    assert sorted(private.paths()) == READ
    assert {"/page/delete?id=1", "/x?n=1", "/ship"} < set(public_at_first.paths())
    for path in ("/page/delete?id=1", "/x?n=1", "/ship", "/bugs/1/close", "/?action=purge"):
        assert "looks like an action" in explain(private.url(path), viewer=OPERATOR).steps[-1].text

    yield public_at_first.crawl(header="X-Key: k") + private.crawl("/manual/delete?id=1", header="X-Key: k", depth=0)
    assert "/" in public_at_first.paths()
    assert set(public_at_first.paths()) <= set(READ)
    assert private.paths() == ["/manual/delete?id=1"]


def test_the_site_spider_presses_no_button_either(orbweave, site):
    with_buttons(site)
    orbweave.crawl("site", "-O", orbweave.folder / "site.jsonl", url=site.url(), header="X-Key: k")
    assert sorted(site.paths()) == READ


@pytest.mark.parametrize(
    "path",
    "/logout /accounts/logout/ /users/sign_out /LogOff.aspx /doku.php?do=logout&id=x /logout.action /?logout=1"
    " /index.php?title=Special%3AUserLogout /wp-login.php?action=logout /user_logout.php /konto/abmelden".split(),
)
def test_urls_that_sign_out(path):
    assert signs_out(f"http://wiki.test{path}")


@pytest.mark.parametrize("path", ["/how-to-logout", "/blog/outage", "/logouts", "/assets/Logout.js", "/catalog-out"])
def test_urls_that_do_not_sign_out(path):
    assert not signs_out(f"http://logout.test{path}")


@pytest.mark.parametrize("text", ["Log Out", "⏻ Sign off", "Logout (Ann Lee)", "Log out ann", "Abmelden", "Выйти"])
def test_link_texts_that_sign_out(text):
    assert says_sign_out(text)


@pytest.mark.parametrize("text", ["How to log out", "Logout fails after an upgrade", "Log output", "Blog outage", ""])
def test_link_texts_that_do_not_sign_out(text):
    assert not says_sign_out(text)

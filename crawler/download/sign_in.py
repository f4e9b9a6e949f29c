"""Signing in through a site's form. The session's cookies stay in the site's client."""

from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.credentials import has_credentials, is_same_site, with_secrets
from crawler.download.headers import header
from crawler.download.hops import follow, single_hop
from crawler.download.media import Media, actual_media
from crawler.runtime.faults import NoAnswer
from searchsite.corpus.frontier.protocol import Credentials, Plan, Ticket
from searchsite.corpus.states import State
from searchsite.extract import UnreadableError
from searchsite.extract.html.forms import SignInForm, may_have_a_form, sign_in_form
from searchsite.extract.sandbox.pool import within_budget
from searchsite.reasons import Reason
from searchsite.text.urls import Parts, canonical, parts_of
from searchsite.text.urls.scope import domain_of

REFUSALS = (400, 401, 403, 422)


async def sign_in(crawler: Crawler, ticket: Ticket, plan: Plan, *, again: bool) -> None:
    """Sends the password once at most. Raises NoAnswer, which holds for the whole site."""
    credentials = with_secrets(plan.credentials)
    if not (credentials.login and credentials.login_as):
        raise _failure("a site needs both login and login_as")
    own = parts_of(canonical(credentials.login) or ""), parts_of(plan.rules.seed)

    async def fetch(request: Request) -> Response:
        def check(hop: Request) -> None:
            if hop.body and not _may_get_the_password(parts_of(hop.url), *own):
                raise NoAnswer(f"the form would send the password to {parts_of(hop.url).origin}")

        try:
            return await follow(crawler, request, check)
        except NoAnswer as fault:
            raise _failure(fault.reason) from None

    page = await fetch(session_request(ticket, credentials.login))
    if (form := await form_on(page)) is None:
        if page.status != 200:
            raise _failure(f"the login page answered {page.status}")
        if again:
            return  # a site shows no form to a user who is still signed in
        raise _failure("the login page has no form with a password field")
    if not canonical(form.action):
        raise _failure("the form is sent by a script; give the site a cookie or a header instead")
    user, _, password = credentials.login_as.partition(":")
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "Origin": parts_of(page.url).origin,  # Django and Rails check these two against forged requests
        "Referer": page.url,
    }
    answer = await fetch(session_request(ticket, form.action, headers, form.filled_in(user, password)))
    if answer.status >= 500 or answer.status == 429:
        raise _failure(f"the form was answered with {answer.status}")
    if _was_refused(answer) or ((shown := await form_on(answer)) and shown.password_field == form.password_field):
        reason = "signing in failed: the site refused the user name or the password in login_as"
        raise NoAnswer(reason, host_down=True, code=Reason.WRONG_PASSWORD)


def session_request(ticket: Ticket, url: str, headers: dict[str, str] | None = None, form: bytes = b"") -> Request:
    """robots.txt often bans the sign-in page, but the operator has named it."""
    request = single_hop(ticket, url, "POST" if form else "GET", headers, form)
    request.meta.update(signing_in=True, dont_obey_robotstxt=True)
    return request


async def form_on(response: Response) -> SignInForm | None:
    body, content_type = response.body, header(response, "Content-Type")
    if may_have_a_form(body) and actual_media(content_type, body[:2048]) is Media.HTML:
        with suppress(UnreadableError):  # the spider reports it
            return await within_budget(len(body), sign_in_form, body, content_type, response.url)
    return None


async def is_login_wall(response: Response) -> bool:
    """Single sign-on often asks for the user's name first, so its page is known by the OAuth or SAML request."""
    names = {pair.partition("=")[0] for pair in parts_of(response.url).query.split("&")}
    if response.status == 200 and ("SAMLRequest" in names or {"client_id", "redirect_uri"} <= names):
        return True
    return (form := await form_on(response)) is not None and form.is_wall


def needs_sign_in(credentials: Credentials) -> NoAnswer:
    remedy = (
        "the site's credentials do not open it" if has_credentials(credentials) else "give the site login and login_as"
    )
    return NoAnswer(f"it needs sign-in: {remedy}", State.SKIPPED, code=Reason.NEEDS_SIGN_IN)


def _was_refused(answer: Response) -> bool:
    """By the form's own answer. The page that it redirects to may be closed to this user, or missing."""
    return answer.status in REFUSALS and answer.request is not None and answer.request.method == "POST"


def _failure(cause: str) -> NoAnswer:
    return NoAnswer(f"signing in failed: {cause}", host_down=True, code=Reason.SIGN_IN_FAILED)


def _may_get_the_password(url: Parts, login: Parts, seed: Parts) -> bool:
    """The hosts that the operator named, and over https others in that domain, such as its single sign-on."""
    is_a_sibling = url.scheme == "https" and url.hostname != login.hostname
    is_a_sibling = is_a_sibling and domain_of(url.hostname) == domain_of(login.hostname)
    return is_same_site(url, login) or is_same_site(url, seed) or is_a_sibling

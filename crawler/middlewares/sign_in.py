"""Signing in through a site's form. The session's cookies stay in the site's client."""

import asyncio
import math
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.credentials import has_credentials, is_same_site, usable
from crawler.download.headers import header, redirect_target
from crawler.download.hops import follow, single_hop
from crawler.download.media import Media, actual_media
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from crawler.runtime.run import plan_of
from searchsite.corpus.frontier.protocol import Credentials, Ticket
from searchsite.corpus.states import Role, State, Via
from searchsite.extract import UnreadableError
from searchsite.extract.html.forms import SignInForm, may_have_a_form, sign_in_form
from searchsite.extract.sandbox.pool import within_budget
from searchsite.reasons import Reason
from searchsite.text.urls import Parts, canonical, parts_of
from searchsite.text.urls.scope import domain_of
from searchsite.text.urls.sign_in import is_named_for_signing_in

CLOSED = (401, 403)
SECONDS_AFTER_A_FAILURE = 30
SECONDS_BETWEEN_GUESSES = 300
MOST_SESSIONS_A_REQUEST = 10
REFUSALS = (400, 401, 403, 422)


@dataclass
class Session:
    number: int = 0  # sign-ins so far
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    failure: NoAnswer | None = None
    failed_until: float = 0
    guess_after: float = 0  # until then, a refused page alone is no reason to sign in again
    open_page: str = ""  # the last page that the site showed
    private_page: str = ""  # the last that it showed only after a new sign-in

    def fail(self, failure: NoAnswer) -> None:
        """A wrong password is never sent again, since that would lock the account."""
        self.failure = failure
        is_final = failure.code == Reason.WRONG_PASSWORD
        self.failed_until = math.inf if is_final else time.monotonic() + SECONDS_AFTER_A_FAILURE

    def check(self) -> None:
        if self.failure and time.monotonic() < self.failed_until:
            raise NoAnswer(self.failure.reason, host_down=True, code=self.failure.code)


class SignInMiddleware(Component):
    """Signs in before a site's first request, and again when its session ends. A login wall is never content."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sessions: dict[tuple[str, Credentials], Session] = defaultdict(Session)

    async def process_request(self, request: Request) -> None:
        if session := self._session_of(request):
            async with session.lock:
                session.check()
                if not session.number:
                    await self._sign_in(request, session)
            request.meta["session"] = session.number

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if "no_answer" in request.meta or "signing_in" in request.meta:
            return response
        session, credentials = self._session_of(request), plan_of(self.crawler, request).credentials
        is_wall = await _is_wall(response, credentials)
        if session and _may_need_a_session(request, response, credentials, is_wall=is_wall):
            try:
                if await self._has_a_new_session(request, session):
                    return request.replace(meta=request.meta | {"sessions": _sessions(request) + 1}, dont_filter=True)
            except NoAnswer as failure:
                return _unanswered(request, response.status, failure)
        elif session and _is_a_page(request) and not is_wall and response.status in (200, 304):
            session.open_page = request.url
            if _sessions(request):
                session.private_page = request.url
        if is_wall and request.meta["body_type"] in (BodyType.PAGE, BodyType.FEED):
            return _unanswered(request, response.status, needs_sign_in(credentials))
        return response

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        """robots.txt often bans the sign-in page that a seed redirects to, so its form is never seen."""
        ticket = request.meta["ticket"]
        is_banned = isinstance(exception, NoAnswer) and exception.code == Reason.ROBOTS_BAN and _is_a_page(request)
        if is_banned and ticket.via == Via.SEED and ticket.redirects and is_named_for_signing_in(request.url):
            return _unanswered(request, None, needs_sign_in(plan_of(self.crawler, request).credentials))
        return None

    def _session_of(self, request: Request) -> Session | None:
        plan = plan_of(self.crawler, request)
        if not (plan.credentials.login or plan.credentials.login_as) or "signing_in" in request.meta:
            return None
        seed = parts_of(plan.rules.seed)
        return self._sessions[seed.origin, plan.credentials] if is_same_site(parts_of(request.url), seed) else None

    async def _sign_in(self, request: Request, session: Session) -> None:
        try:
            await _send_the_form(self.crawler, request, again=session.number > 0)
        except NoAnswer as failure:
            session.fail(failure)
            raise
        session.number += 1
        session.guess_after = time.monotonic() + SECONDS_BETWEEN_GUESSES if session.number > 1 else 0

    async def _has_a_new_session(self, request: Request, session: Session) -> bool:
        """Whether the request is worth sending again. A page may also be closed to this user, session or not."""
        async with session.lock:
            session.check()
            if _sessions(request) >= MOST_SESSIONS_A_REQUEST:
                return False
            if request.meta["session"] == session.number and await self._has_ended(request, session):
                await self._sign_in(request, session)
            return bool(request.meta["session"] < session.number)

    async def _has_ended(self, request: Request, session: Session) -> bool:
        """A page that is known to need the session settles it. Without one, signing in again is the only test."""
        ticket, credentials = request.meta["ticket"], plan_of(self.crawler, request).credentials
        if not session.open_page and session.number == 1 and ticket.via == Via.SEED and _is_a_page(request):
            reason = "signing in failed: the form was sent, but the seed stays closed; check `login_as`"
            session.fail(NoAnswer(reason, code=Reason.WRONG_PASSWORD))
            session.check()
        if not session.private_page and time.monotonic() > session.guess_after:
            return True
        if not (known := session.private_page or session.open_page):
            return False
        answer = await self.crawler.engine.download_async(_session_request(ticket, known))
        return answer.status in CLOSED or await _is_wall(answer, credentials)


def _is_a_page(request: Request) -> bool:
    return bool(request.meta["body_type"] == BodyType.PAGE and request.meta["ticket"].role == Role.PAGE)


def _may_need_a_session(request: Request, response: Response, credentials: Credentials, *, is_wall: bool) -> bool:
    """Many sites answer 403 for a robots.txt or a sitemap that they do not have."""
    if is_wall:
        return request.url != canonical(credentials.login) or request.meta["ticket"].via == Via.SEED
    return response.status in CLOSED and (_is_a_page(request) or request.meta["body_type"] == BodyType.ANY)


def _sessions(request: Request) -> int:
    """How often it was sent again under a new session."""
    return int(request.meta.get("sessions", 0))


def _unanswered(request: Request, status: int | None, fault: NoAnswer) -> Response:
    if request.meta.get("internal"):
        raise fault
    fault.status, request.meta["no_answer"] = status, fault
    return Response(request.url, status=0)


async def _is_wall(response: Response, credentials: Credentials) -> bool:
    if credentials.login and response.status != 301 and (target := canonical(redirect_target(response))):
        is_named = is_named_for_signing_in(target) and not is_named_for_signing_in(response.url)
        return is_named or _is_login_page(target, credentials)
    return await is_login_wall(response)


def _is_login_page(url: str, credentials: Credentials) -> bool:
    """It may carry more parameters, such as where to go next."""
    page, login = parts_of(url), parts_of(canonical(credentials.login) or "")
    has_its_query = set(parse_qsl(login.query)) <= set(parse_qsl(page.query))
    return (page.host, page.path) == (login.host, login.path) and has_its_query


async def _send_the_form(crawler: Crawler, waiting: Request, *, again: bool) -> None:
    """Sends the password once at most. Raises NoAnswer, which holds for the whole site."""
    ticket, plan = waiting.meta["ticket"], plan_of(crawler, waiting)
    credentials = usable(plan.credentials)
    if not (credentials.login and credentials.login_as):
        raise _failure("a site needs both `login` and `login_as`")
    own = parts_of(canonical(credentials.login) or ""), parts_of(plan.rules.seed)

    async def fetch(request: Request) -> Response:
        def check(hop: Request) -> None:
            if hop.body and not _may_get_the_password(parts_of(hop.url), *own):
                raise NoAnswer(f"the form would send the password to {parts_of(hop.url).origin}")

        try:
            return await follow(crawler, request, check)
        except NoAnswer as fault:
            raise _failure(fault.reason) from None

    page = await fetch(_session_request(ticket, credentials.login))
    if (form := await _form_on(page)) is None:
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
    answer = await fetch(_session_request(ticket, form.action, headers, form.filled_in(user, password)))
    if answer.status >= 500 or answer.status == 429:
        raise _failure(f"the form was answered with {answer.status}")
    if _was_refused(answer) or ((shown := await _form_on(answer)) and shown.password_field == form.password_field):
        reason = "signing in failed: the site refused the user name or the password in `login_as`"
        raise NoAnswer(reason, host_down=True, code=Reason.WRONG_PASSWORD)


def _session_request(ticket: Ticket, url: str, headers: dict[str, str] | None = None, form: bytes = b"") -> Request:
    """robots.txt often bans the sign-in page, but the operator has named it."""
    request = single_hop(ticket, url, "POST" if form else "GET", headers, form)
    request.meta.update(signing_in=True, dont_obey_robotstxt=True)
    return request


async def _form_on(response: Response) -> SignInForm | None:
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
    return (form := await _form_on(response)) is not None and form.is_wall


def needs_sign_in(credentials: Credentials) -> NoAnswer:
    has_tried = has_credentials(credentials)
    remedy = "the site's credentials do not open it" if has_tried else "give the site `login` and `login_as`"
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

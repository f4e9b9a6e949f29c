import asyncio
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.credentials import is_same_site
from crawler.download.headers import redirect_target
from crawler.download.sign_in import is_login_wall, needs_sign_in, session_request, sign_in
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from crawler.runtime.run import plan_of
from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.states import Role, Via
from searchsite.reasons import Reason
from searchsite.text.urls import canonical, parts_of
from searchsite.text.urls.sign_in import is_named_for_signing_in

CLOSED = (401, 403)
SECONDS_AFTER_A_FAILURE = 30
SECONDS_BETWEEN_GUESSES = 300
MOST_SESSIONS_A_REQUEST = 10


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
            await sign_in(
                self.crawler, request.meta["ticket"], plan_of(self.crawler, request), again=session.number > 0
            )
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
            reason = "signing in failed: the form was sent, but the seed stays closed; check login_as"
            session.fail(NoAnswer(reason, code=Reason.WRONG_PASSWORD))
            session.check()
        if not session.private_page and time.monotonic() > session.guess_after:
            return True
        if not (known := session.private_page or session.open_page):
            return False
        answer = await self.crawler.engine.download_async(session_request(ticket, known))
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

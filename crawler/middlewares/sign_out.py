"""A crawl that has credentials must not end its own session, nor that of the person whose cookie it was given."""

import re
from urllib.parse import unquote

from scrapy import Request

from crawler.download.credentials import has_credentials
from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.run import feeder_of, plan_of
from searchsite.corpus.states import State
from searchsite.reasons import Reason
from searchsite.text.urls import parts_of

SIGN_OUT = (
    r"(?:log|sign)[-_ ]?(?:me )?(?:out|off)|end[-_ ]?session|abmelden|ausloggen|d[ée]connexion|(?:se )?d[ée]connecter"
    r"|cerrar[-_ ]sesi[óo]n|terminar[-_ ]sess[ãa]o|disconnetti|uitloggen|afmelden|logga[-_ ]ut|logg[-_ ]ut|log[-_ ]ud"
    r"|wyloguj(?: się)?|odhlásit(?: se)?|kirjaudu ulos"
)
# A whole path segment, parameter or value: /logout, user_logout.php, Special:UserLogout, ?do=logout.
URL_PART = re.compile(
    rf"(?:[a-z]+[:_.-])?(?:user|do|saml|sso)?(?:{SIGN_OUT})(?:page|user|action|servlet)?(?:\.(?!m?js$)\w+)?",
    re.IGNORECASE,
)
# A whole link text, perhaps with an icon or a user's name. "How to log out" is a page.
LINK_TEXT = re.compile(
    rf"\W*(?:(?:not|hi) [^?!]+[?!] )?(?:{SIGN_OUT}|salir|sair|esci|выйти|выход|ログアウト|退出登录|登出|注销|로그아웃)"
    r"(?:\W+(?:(?:as|of) )?[\w@.-]+|\s*[(\[].*)?\W*",
    re.IGNORECASE,
)


def signs_out(url: str) -> bool:
    parts = parts_of(url)
    return any(URL_PART.fullmatch(unquote(part)) for part in re.split("[/?&=;]", f"{parts.path}?{parts.query}"))


def says_sign_out(link_text: str) -> bool:
    return bool(LINK_TEXT.fullmatch(link_text))


class SignOutUrlMiddleware(Component):
    """Refuses a request by its URL, whether a link, a redirect or a script led there."""

    def process_request(self, request: Request) -> None:
        if has_credentials(plan_of(self.crawler, request).credentials) and signs_out(request.url):
            raise NoAnswer("it would sign the crawler out", State.SKIPPED, code=Reason.SIGNS_OUT)


class SignOutLinkMiddleware(LeadMiddleware):
    """Drops a link that only its text gives away. It is not stored, so no later pass or link check asks for it."""

    def judge(self, visit: Visit) -> None:
        document = visit.outcome.document
        if document and has_credentials(feeder_of(self.crawler).plan(visit.ticket).credentials):
            named = {url for url, mentions in document.links.items() if any(says_sign_out(m.text) for m in mentions)}
            dropped = {url for url in named if not signs_out(url)}
            document.links = {url: mentions for url, mentions in document.links.items() if url not in dropped}
            document.nofollow -= dropped
            visit.leads = [lead for lead in visit.leads if lead.url not in dropped]

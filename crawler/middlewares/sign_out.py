"""A crawl that has credentials must not sign out, nor press a link that changes something, such as "Delete"."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from asgiref.sync import sync_to_async
from scrapy import Request

from crawler.download.credentials import has_credentials
from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.run import feeder_of, plan_of
from searchsite.corpus.models import Link
from searchsite.corpus.states import VISIBLE_LINKS, State, Via
from searchsite.corpus.writing.content import decode_mentions
from searchsite.reasons import Reason
from searchsite.text.documents import BUTTON, Mention
from searchsite.text.ids import stable_id
from searchsite.text.urls import actions, parts_of

LINKING_PAGES_READ = 20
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


def objection_to(url: str, mentions: Sequence[Mention]) -> NoAnswer | None:
    """By one page's links to the URL. In a REST application, "Delete" and a record's name have the same URL."""
    if any(says_sign_out(mention.text) for mention in mentions):
        return _signs_out()
    buttons = [each for each in mentions if each.block == BUTTON or actions.text_acts(each.text, url)]
    if not buttons or any(_has_words(each) for each in mentions if each not in buttons):
        return None
    return _acts("the link to it")  # not its text, which may be a hidden page's


class SignOutUrlMiddleware(Component):
    """Refuses a request by its URL, or by the stored links to that, whatever led there. Why then has the reason."""

    async def process_request(self, request: Request) -> None:
        ticket, url = request.meta["ticket"], request.url
        if not has_credentials(plan_of(self.crawler, request).credentials):
            return
        if signs_out(url):
            raise _signs_out()
        if "signing_in" in request.meta or (ticket.via == Via.SEED and url == ticket.url and not ticket.redirects):
            return  # the operator has named it
        is_a_link = not request.meta.get("internal")  # a script sends its token to read, too
        if actions.url_acts(url) or (is_a_link and actions.has_csrf_token(url)):
            raise _acts("its URL")
        if is_a_link and ticket.site_id and (objection := await sync_to_async(_stored_objection_to)(ticket.url)):
            raise objection


class SignOutLinkMiddleware(LeadMiddleware):
    """The site spider stores no links, so there a link that only its text gives away is dropped at once."""

    def judge(self, visit: Visit) -> None:
        document, ticket = visit.outcome.document, visit.ticket
        if document and not ticket.site_id and has_credentials(feeder_of(self.crawler).plan(ticket).credentials):
            dropped = {url for url, mentions in document.links.items() if objection_to(url, mentions)}
            document.links = {url: mentions for url, mentions in document.links.items() if url not in dropped}
            document.nofollow -= dropped
            visit.leads = [lead for lead in visit.leads if lead.url not in dropped]


def _stored_objection_to(url: str) -> NoAnswer | None:
    """None if some page links to it as to a page."""
    links = Link.objects.filter(target=stable_id(url), kind__in=VISIBLE_LINKS).exclude(source=stable_id(url))
    found = None
    for mentions in map(decode_mentions, links.values_list("mentions", flat=True)[:LINKING_PAGES_READ]):
        if not (objection := objection_to(url, mentions)) and any(map(_has_words, mentions)):
            return None
        found = found or objection
    return found


def _has_words(mention: Mention) -> bool:
    return any(map(str.isalnum, mention.text))


def _signs_out() -> NoAnswer:
    return NoAnswer("it would sign the crawler out", State.SKIPPED, code=Reason.SIGNS_OUT)


def _acts(evidence: str) -> NoAnswer:
    return NoAnswer(f"{evidence} looks like an action that changes something", State.SKIPPED, code=Reason.ACTS)

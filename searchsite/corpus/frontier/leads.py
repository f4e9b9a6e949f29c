"""The policies that a link must pass. The spider middlewares apply them to the links of a page just fetched. The
frontier applies them to stored links, when a page gets a lower depth or another site comes to hold it."""

from searchsite.corpus.frontier.protocol import Lead, Plan, Ticket
from searchsite.corpus.states import LinkKind, Role, SiteKind, Via
from searchsite.corpus.writing.outcomes import Edges
from searchsite.text.urls import parts_of, scope, traps
from searchsite.text.urls.articles import article_odds, topic_share
from searchsite.text.urls.page_tools import TOOLS
from searchsite.text.urls.scope import OUT_OF_SCOPE, TOO_DEEP, TOO_LONG, Rules

SURVEY_PRIORITY = -1
KNOWN_ARTICLE_PRIORITY = 10_000
CHECK_PRIORITY = 1_000_000_000


def leads_from(source: Ticket, edges: Edges) -> list[Lead]:
    leads = []
    for url, (kind, mentions) in edges.items():
        if kind == LinkKind.REDIRECT:
            via = Via.SEED if source.via == Via.SEED else Via.LINK
            leads.append(Lead(url, source.url, via, is_redirect=True, embedded=source.role == Role.CHECK))
        elif kind == LinkKind.FEED:
            leads.append(Lead(url, source.url, role=Role.LISTING))
        elif kind == LinkKind.IMAGE:
            leads.append(Lead(url, source.url, nofollow=True, embedded=True))
        elif url != source.url:
            text = mentions[0].text if mentions else ""
            leads.append(Lead(url, source.url, text=text, nofollow=kind == LinkKind.NOFOLLOW))
    return leads


def set_depths(leads: list[Lead], source: Ticket) -> None:
    for lead in leads:
        if lead.role == Role.LISTING or lead.via == Via.LISTING:
            lead.depth = 1
        elif lead.is_redirect:
            lead.depth, lead.redirects = source.depth, source.redirects + 1
        else:
            lead.depth = source.depth + 1


def mark_suspects(leads: list[Lead], source: Ticket, nothing_new: bool) -> None:
    descending = []
    for lead in leads:
        if lead.is_redirect:
            lead.trap = source.trap
        elif lead.via == Via.LINK and not lead.embedded:
            lead.trap = traps.suspected_family(lead.url, source.url, source.trap, nothing_new)
            if lead.trap and lead.trap == traps.family_on_host(lead.url, traps.FOLDERS):
                descending.append(lead)
    if descending and not any(traps.goes_round(lead.url, source.url) for lead in descending):
        for lead in descending:  # real pages, too, lie deep, or under /acme/docs/acme/
            lead.trap = traps.family_on_host(lead.url, traps.DEEP)


def apply_scope(leads: list[Lead], rules: Rules) -> list[Lead]:
    """Give each lead its refusal. Images and nofollow links are kept only if the link check may ask for them."""
    for lead in leads:
        lead.refusal = refusal_of(lead.url, lead.role, lead.via, lead.depth, rules, is_redirected_to=lead.is_redirect)
        if lead.embedded and lead.refusal in ("", TOO_DEEP, OUT_OF_SCOPE, scope.NOT_INCLUDED, *TOOLS):
            on_host = parts_of(lead.url).host == parts_of(rules.origin).host
            lead.refusal, lead.trap = scope.IMAGE if on_host else scope.OUTSIDE_IMAGE, None
        elif lead.nofollow and lead.refusal in ("", TOO_DEEP):
            lead.refusal, lead.trap = scope.NOFOLLOW, None
    return [lead for lead in leads if not lead.nofollow or is_for_the_link_check(lead.refusal)]


def is_for_the_link_check(refusal: str) -> bool:
    return refusal == OUT_OF_SCOPE or refusal in scope.CHECK_ONLY


def refusal_of(url: str, role: str, via: str, depth: int, rules: Rules, *, is_redirected_to: bool = False) -> str:
    refusal = rules.listing_refusal(url) if role in (Role.LISTING, Role.PROBE) else rules.refusal(url)
    if via == Via.SEED:  # wherever the seed leads is looked at: see seed_redirects
        return refusal if refusal in (*scope.ANOTHER_SITES, TOO_LONG) else ""
    if refusal == OUT_OF_SCOPE and role == Role.LISTING and via == Via.LISTING:
        refusal = ""  # robots.txt and sitemap indexes may keep their sitemaps on another host
    if is_redirected_to and refusal in TOOLS:
        refusal = ""  # it stands for a page, or is the sign-in form that hides one
    return refusal or (TOO_DEEP if depth > rules.depth and url not in rules.also else "")


def priority_of(lead: Lead, plan: Plan) -> int:
    if is_for_the_link_check(lead.refusal):
        return CHECK_PRIORITY
    if lead.via == Via.SEED or lead.role != Role.PAGE:
        return 0
    if plan.kind != SiteKind.NEWS:
        return lead.depth
    odds = min(1.0, article_odds(lead.url, lead.text) + 0.4 * (lead.via == Via.LISTING))
    return 1 + round(100 * (1 - odds) + 200 * (1 - topic_share(lead.url, lead.text, plan.topic))) + lead.depth

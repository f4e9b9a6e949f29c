"""What keeps an endless site finite: the admission rules that the frontiers in the database and in memory share."""

from collections.abc import Callable, Sequence

from searchsite.corpus.frontier.protocol import MAX_REDIRECTS, Lead, Visit
from searchsite.corpus.states import Role, State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.text.urls import traps
from searchsite.text.urls.scope import TOO_DEEP, TRAPPED

MAX_LISTINGS = 2000
COUNTED = ("", TOO_DEEP)  # the refusals that use up a family's quota: an on-demand crawl may go deeper


def leads_to_follow(visit: Visit, redirects: int) -> list[Lead]:
    """`redirects` is how many in a row led to the visited URL."""
    return [] if visit.outcome.state == State.REDIRECT and redirects >= MAX_REDIRECTS else visit.leads


def refuse_surplus(new: Sequence[Lead], suspects_of: Callable[[int], int], listings: Callable[[], int]) -> None:
    """Refuse the sitemaps, feeds and suspected trap URLs that are over their quota. The functions count those that
    the site has already."""
    if new_listings := [lead for lead in new if lead.role == Role.LISTING and not lead.refusal]:
        for lead in new_listings[max(0, MAX_LISTINGS - listings()) :]:
            lead.refusal = TRAPPED
    room = {family: room_beside(suspects_of(family)) for family in {lead.trap for lead in new if lead.trap}}
    for lead in new:
        if lead.trap and lead.refusal in COUNTED:
            room[lead.trap] -= 1
            if room[lead.trap] < 0:
                lead.refusal = TRAPPED


def room_beside(suspects: int) -> int:
    return max(0, traps.SUSPECTS_PER_FAMILY - suspects)


def lifts_refusal(lead: Lead, refusal: str) -> bool:
    """Whether the lead lets in a URL that was refused before. Another suspect link does not get it out of a trap."""
    return bool(refusal) and not lead.refusal and (refusal != TRAPPED or lead.trap is None)


def clears_suspicion(outcome: Outcome, family: int, parent: Callable[[], str]) -> bool:
    """A suspect that has text of its own frees its place in the quota. A redirect passes it on to its target."""
    if outcome.state != State.REDIRECT and (outcome.document is None or outcome.barren):
        return False
    return traps.can_be_cleared(outcome.url, parent(), family)

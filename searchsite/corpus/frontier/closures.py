"""A page that its site no longer gives out is hidden from that visit on, and shown when it is served again."""

from http import HTTPStatus

from searchsite.corpus.models import Site
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.text.urls.sign_in import is_named_for_signing_in


def is_closed(outcome: Outcome) -> bool:
    return _asks_to_sign_in(outcome) or (outcome.code == Reason.HTTP_STATUS and outcome.status == HTTPStatus.FORBIDDEN)


def hides_at_once(site: Site, outcome: Outcome) -> bool:
    """While the seed is turned away too, it may be only the crawler that is shut out, or whose password is stale.
    The end of the pass shows that."""
    if outcome.code == Reason.NOINDEX or outcome.status == HTTPStatus.GONE:
        return True
    return is_closed(outcome) and (site.status.seed_read or (_asks_to_sign_in(outcome) and not site.has_credentials))


def note_a_redirect_to_sign_in(outcome: Outcome) -> None:
    """A sign-in page is often out of scope, where nothing but its address tells what it is."""
    is_sent_there = outcome.state == State.REDIRECT and is_named_for_signing_in(outcome.target)
    if is_sent_there and not is_named_for_signing_in(outcome.url):
        outcome.conclude(State.FAILED, Reason.NEEDS_SIGN_IN, "it needs sign-in: it redirects to a sign-in page")


def _asks_to_sign_in(outcome: Outcome) -> bool:
    is_refused = outcome.code == Reason.HTTP_STATUS and outcome.status == HTTPStatus.UNAUTHORIZED
    return is_refused or outcome.code == Reason.NEEDS_SIGN_IN

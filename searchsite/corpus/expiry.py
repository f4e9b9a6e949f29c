"""A page leaves the index at the time that its unavailable_after names."""

from datetime import datetime

from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import State


def conclude(outcome: Outcome, moment: datetime) -> None:
    outcome.conclude(State.SKIPPED, Reason.NOINDEX, f"it is marked unavailable after {moment:%Y-%m-%d %H:%M} UTC")
    outcome.deliberate = True

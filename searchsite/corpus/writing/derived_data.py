"""What follows from pages that came or went: the word lists, the change log and the hosts' counts."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from searchsite.config import config
from searchsite.corpus.db import locking
from searchsite.corpus.models import Url
from searchsite.corpus.states import State
from searchsite.corpus.wordlists import ranks
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.corpus.wordlists.ranks import RankedPage, WordLists
from searchsite.corpus.writing import changes, content, hosts
from searchsite.text.analysis.counting import ranks_by_matches, tally
from searchsite.text.documents import Document


@dataclass
class Turnover:
    """By URL id."""

    left: set[int] = field(default_factory=set)  # their stored text went
    came: dict[int, RankedPage] = field(default_factory=dict)
    was_shown: set[int] = field(default_factory=set)
    lost_a_copy: set[int] = field(default_factory=set)


class DerivedData:
    """Make a new one after a rollback: it remembers what it wrote."""

    def __init__(self) -> None:
        self._lists = WordLists()
        self._dictionary: Dictionary | None = None

    def dictionary(self) -> Dictionary:
        if self._dictionary is None or self._dictionary.stamp != locking.installation().dictionary_stamp:
            self._dictionary = Dictionary.load(locking.installation())
        return self._dictionary

    def update(self, pages: Turnover, regrouped: Mapping[int, tuple[str, str]]) -> None:
        """`regrouped` is what an election returned. Only originals are ranked and counted."""
        states = dict.fromkeys(pages.came, str(State.INDEXED))
        was_shown = set(pages.was_shown)
        for url_id, (before, after) in regrouped.items():
            states[url_id] = after
            if before == State.INDEXED and url_id not in pages.came:
                was_shown.add(url_id)
        shown = {url_id for url_id, state in states.items() if state == State.INDEXED}
        untouched = (shown & was_shown) - pages.left
        left, came = was_shown - untouched, shown - untouched

        ranked = {url_id: pages.came[url_id] for url_id in came & pages.came.keys()}
        self.rank(left, ranked | self.recount(came - ranked.keys()))
        changes.log(states.keys() | pages.left | pages.lost_a_copy)
        gains: Counter[int] = Counter()
        for url_id, host_id in Url.objects.filter(id__among=left ^ came).values_list("id", "host_id"):
            gains[host_id] += 1 if url_id in came else -1
        hosts.count(gains, Counter())

    def rank(self, left: Collection[int], came: Mapping[int, RankedPage]) -> None:
        if locking.is_shared():
            ranks.add_to_backlog(self.dictionary(), left, came)
        else:
            self._lists.update(locking.installation(), self.dictionary(), left, came)

    def recount(self, url_ids: Collection[int]) -> dict[int, RankedPage]:
        if not url_ids:
            return {}
        children = dict(Url.objects.filter(id__among=url_ids).values_list("id", "children"))
        return {pk: self.count(document, children[pk]) for pk, document in content.documents_of(url_ids)}

    def count(self, document: Document, children: int) -> RankedPage:
        counted = tally(document, self.dictionary().phrases)
        return RankedPage(counted, ranks_by_matches(counted, children, config().rank_weights))

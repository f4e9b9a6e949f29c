"""Every word's list anew, from the stored pages. The counting takes no lock, and only lists that differ are written."""

from collections import defaultdict
from collections.abc import Mapping

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Installation, Url, Word, WordUrl
from searchsite.corpus.models.installation import new_stamp
from searchsite.corpus.states import State
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.corpus.wordlists.ranks import Entry, drop_unused, insert_new, keep_best, new_entry
from searchsite.corpus.writing import changes, content
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.text.analysis.counting import ranks_by_matches, tally
from searchsite.text.ids import stable_id

PAGES_AT_ONCE, WORDS_AT_ONCE = 200, 2000


def rank_anew() -> None:
    """If pages or the dictionary change meanwhile, the lists that differ are left stale, for a refill."""
    with writing() as installation:
        BacklogWorker().catch_up()
        counted_at, dictionary = changes.head(), Dictionary.load(installation)
    keys, lists = _count(dictionary)
    for batch in bulk.batches(sorted({*keys, *Word.objects.values_list("id", flat=True)}), WORDS_AT_ONCE):
        if not (wrong := _differing(batch, lists)):
            continue
        with writing() as installation:
            BacklogWorker().catch_up()
            is_outdated = (changes.head(), installation.dictionary_stamp) != (counted_at, dictionary.stamp)
            bulk.insert_missing(Word, ("id", "text"), ((pk, keys[pk]) for pk in wrong if pk in keys))
            Word.objects.filter(id__among=wrong).update(stale=is_outdated)
            if not is_outdated:
                bulk.delete(WordUrl.objects.filter(word__among=wrong))
                insert_new({pk: lists.get(pk, []) for pk in wrong})
                drop_unused(wrong)
            Installation.objects.update(ranks_stamp=new_stamp())


def _count(dictionary: Dictionary) -> tuple[dict[int, str], dict[int, list[Entry]]]:
    """By the word's id: its key, and its best pages."""
    keys: dict[int, str] = {}
    lists: dict[int, list[Entry]] = defaultdict(list)
    shown = Url.objects.filter(state=State.INDEXED)
    for batch in bulk.batches(bulk.ids(shown.values_list("id", flat=True)), PAGES_AT_ONCE):
        children = dict(shown.filter(id__among=batch).values_list("id", "children"))
        offers: dict[str, list[Entry]] = defaultdict(list)
        for url_id, document in content.documents_of(children):
            counted = tally(document, dictionary.phrases)
            ranks = ranks_by_matches(counted, children[url_id], config().rank_weights)
            entries = {matches: new_entry(rank, url_id, matches, counted.length) for matches, rank in ranks.items()}
            for key, matches in counted.matches.items():
                offers[key].append(entries[matches])
        offered = {stable_id(key): key for key in offers if dictionary.counts(key)}
        for pk, key in offered.items():
            lists[pk] += offers[key]
        keep_best({pk: lists[pk] for pk in offered})
        keys |= offered
    return keys, lists


def _differing(word_ids: list[int], lists: Mapping[int, list[Entry]]) -> list[int]:
    stored: dict[int, list[Entry]] = defaultdict(list)
    rows = WordUrl.objects.filter(word__among=word_ids).values_list("word", "rank", "url", "matches", "frequency")
    for row in rows:
        stored[row[0]].append(row[1:])
    stale = set(Word.objects.filter(id__among=word_ids, stale=True).values_list("id", flat=True))
    return [pk for pk in word_ids if pk in stale or pk not in lists or sorted(stored[pk]) != sorted(lists[pk])]

"""Which words are counted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Installation, Word, WordUrl
from searchsite.corpus.models.installation import new_stamp
from searchsite.text.analysis.counting import Phrases
from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import MAX_WORD_LENGTH
from searchsite.text.ids import stable_id
from searchsite.text.inputs.lists import key_of


@dataclass(frozen=True)
class Dictionary:
    stamp: int
    counts_all: bool
    listed: frozenset[str]
    phrases: Phrases

    @classmethod
    def load(cls, installation: Installation) -> "Dictionary":
        listed = frozenset(map(key_of, Word.objects.filter(listed=True).values_list("text", flat=True)))
        counts_all = installation.dictionary_mode == Installation.Mode.ALL
        return cls(installation.dictionary_stamp, counts_all, listed, Phrases(listed))

    def counts(self, key: str) -> bool:
        if key in self.listed:
            return True
        return self.counts_all and key not in STOP_WORDS and len(key) <= MAX_WORD_LENGTH and " " not in key


def word_id(entry: str) -> int:
    return stable_id(key_of(entry))


def add_words(entries: Collection[str]) -> None:
    """Count these from now on. They wait, stale, for `search.refill` to rank the stored pages."""
    with writing() as installation:
        texts = {word_id(entry): entry for entry in entries}
        known = dict(Word.objects.filter(id__among=texts).values_list("id", "listed"))
        if len(known) == len(texts) and all(known.values()):
            return
        new = [(pk, text, True, True) for pk, text in texts.items() if pk not in known]
        bulk.insert(Word, ("id", "text", "listed", "stale"), new)
        Word.objects.filter(id__among=known).update(listed=True)
        _changed(installation)


def load_list(entries: Collection[str]) -> None:
    """An operator's list: from now on, only listed words are counted."""
    with writing():
        add_words(entries)
        set_mode(Installation.Mode.LISTED)


def remove_words(ids: Iterable[int]) -> None:
    """Take words off the list. One that the mode counts anyway keeps its ranks, if it has any."""
    with writing() as installation:
        words = Word.objects.filter(id__among=list(ids))
        words.update(listed=False)
        dictionary = Dictionary.load(installation)
        Word.objects.filter(id__among=[word.id for word in words if not dictionary.counts(key_of(word.text))]).delete()
        words.filter(stale=False, ranks__isnull=True).delete()
        _changed(installation)


def set_mode(mode: str) -> None:
    """After a change to `all`, the ranks must be rebuilt."""
    with writing() as installation:
        if installation.dictionary_mode == mode:
            return
        installation.dictionary_mode = mode
        if mode == Installation.Mode.LISTED:
            WordUrl.objects.filter(word__listed=False).delete()
            bulk.delete(Word.objects.filter(listed=False))
        _changed(installation)


def _changed(installation: Installation) -> None:
    installation.dictionary_stamp = installation.ranks_stamp = new_stamp()
    installation.save()

"""Which documents the takedowns cover."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from searchsite.corpus.db.compiled_queries import compiled
from searchsite.corpus.models import Takedown, Url
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.errors import InputError
from searchsite.reasons import Reason
from searchsite.text.analysis.tokens import fold, lower, terms_of
from searchsite.text.documents import Document
from searchsite.text.urls import canonical

TAKEN_DOWN = "it was taken down"  # anyone may read this, so the takedown's own reason is not in it


class Takedowns:
    def __init__(self, takedowns: Iterable[Takedown] | None = None) -> None:
        """All that are stored, unless some are given."""
        takedowns = list(Takedown.objects.order_by("id") if takedowns is None else takedowns)
        self._by_url = [(each, any_spelling(each.url)) for each in takedowns if each.url]
        self._by_phrase = [(each, terms_of(each.phrase)) for each in takedowns if each.phrase]

    def __bool__(self) -> bool:
        return bool(self._by_url or self._by_phrase)

    def covering(self, url: Url, document: Document | None = None) -> Takedown | None:
        addresses = [any_spelling(each) for each in (url.address, url.link and canonical(url.link)) if each]
        found = [
            each
            for each, named in self._by_url
            for address in addresses
            if address == named or (named.endswith("*") and f"{address}/".startswith(named[:-1]))
        ]
        if document and self._by_phrase:
            about = (document.title, document.description, document.author, *document.keywords, *document.tags)
            about += tuple(value for values in document.fields.values() for value in values)
            blocks = " ".join(block.text for block in document.blocks)  # a name may run over two cells or lines
            found += self._named_in("\n".join((*about, *document.images.values(), blocks)))
        return next((each for each in found if each.site_id in (None, url.site_id)), None)

    def forbid(self, text: str) -> bool:
        """For text that is no document's own, such as a query."""
        return any(each.site_id is None for each in self._named_in(text))

    def delete_forbidden(self, rows: QuerySet[Any], *columns: str) -> None:
        if self._by_phrase:
            found = rows.values_list("pk", *columns).iterator()
            rows.filter(id__among=[pk for pk, *texts in found if self.forbid("\n".join(texts))]).delete()

    def _named_in(self, text: str) -> Iterator[Takedown]:
        """Case, accents and punctuation do not matter. Few texts pass the first test, which is the cheap one."""
        folded = fold(lower(text)) if self._by_phrase else ""
        for takedown, terms in self._by_phrase:
            if all(term in folded for term in terms) and f" {' '.join(terms)} " in f" {' '.join(terms_of(text))} ":
                yield takedown


_phrases = compiled(lambda: Takedown.objects.filter(site=None).exclude(phrase="").order_by("id").values_list("phrase"))


def of_queries() -> Takedowns:
    """Those that `forbid` a query, at a cost that each search can bear."""
    return _with_phrases(tuple(_phrases()))


@lru_cache(maxsize=1)
def _with_phrases(rows: tuple[tuple[str], ...]) -> Takedowns:
    return Takedowns(Takedown(phrase=phrase) for (phrase,) in rows)


def check_query(query: str) -> None:
    if of_queries().forbid(query):
        raise InputError("These words were taken down, so they are neither kept nor looked for.")


def any_spelling(url: str) -> str:
    """The same with http or https, with or without www, and with or without a last slash."""
    return url.partition("://")[2].removeprefix("www.").removesuffix("/")


def hiding(url: Url) -> Outcome:
    return Outcome(url.address, State.SKIPPED, TAKEN_DOWN, code=Reason.TAKEN_DOWN, hides=True)

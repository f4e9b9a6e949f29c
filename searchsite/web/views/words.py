"""The dictionary, A to Z."""

from collections.abc import Iterator
from itertools import islice
from string import ascii_lowercase
from typing import Any

from django.db import connection
from django.db.models import Count, F, QuerySet
from django.db.models.functions import Collate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.models import Installation, Word, WordUrl
from searchsite.corpus.viewers import Viewer
from searchsite.search.indexing.opening import with_index
from searchsite.search.wordlists.pages import pages_of, with_list_lengths
from searchsite.text.analysis.tokens import clean, lower
from searchsite.web.viewers import viewer_of
from searchsite.web.views.parameters import Paging, parameter

WORDS_A_PAGE, WORDS_READ_AT_ONCE = 200, 500
RANGES = {"0–9": ("", "a"), "other": ("{", "\U0010ffff")}


def dictionary(request: HttpRequest) -> HttpResponse:
    # By code point on both databases: PostgreSQL's own order depends on its locale.
    words = Word.objects.annotate(key=Collate("text", "C") if connection.vendor == "postgresql" else F("text"))
    viewer, start = viewer_of(request), lower(parameter(request, "letter"))[:80]
    start = start or next((text[0] for text, _ in _listed(words.filter(key__gte="a"), slice(1), viewer)), "a")
    low, high = RANGES.get(start, (start, start + "\U0010ffff"))
    paging = Paging.of(request, WORDS_A_PAGE)
    context = {
        "letters": [*ascii_lowercase, *RANGES],
        "letter": start,
        "words": paging.trimmed(_listed(words.filter(key__gte=low, key__lt=high), paging.window, viewer)),
        "paging": paging,
        "is_listed": Installation.objects.filter(dictionary_mode=Installation.Mode.LISTED).exists(),
    }
    return render(request, "web/search/words.html", context)


def _listed(words: QuerySet[Any], window: slice, viewer: Viewer) -> list[tuple[str, int]]:
    """Each word with the length of its list. `words` have the annotation `key`."""
    words = words.order_by("key")
    if access_of(viewer).is_limited:
        return with_index(
            lambda reader: list(islice(with_list_lengths(_in_batches(words), reader), window.start, window.stop)),
            viewer,
        )
    shown = list(words[window])
    ranks = WordUrl.objects.filter(word__among=[word.id for word in shown])
    pages = dict(ranks.values_list("word").annotate(Count("id")))
    return [(word.text, pages.get(word.id, 0)) for word in shown]


def _in_batches(words: QuerySet[Any]) -> Iterator[Word]:
    """Not by `iterator()`: its cursor would stay open after the page is full."""
    rest = words
    while batch := list(rest[:WORDS_READ_AT_ONCE]):
        yield from batch
        rest = words.filter(key__gt=batch[-1].text)


def word(request: HttpRequest, word: str) -> HttpResponse:
    word = lower(clean(word))[:200]
    return render(request, "web/search/word.html", {"word": word, "pages": pages_of(word, viewer_of(request))})

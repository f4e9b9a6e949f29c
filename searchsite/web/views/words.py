"""The dictionary, A to Z."""

from string import ascii_lowercase

from django.db import connection
from django.db.models import Count, F
from django.db.models.functions import Collate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from searchsite.corpus.models import Installation, Word, WordUrl
from searchsite.search.wordlists.pages import pages_of
from searchsite.text.tokens import clean, lower
from searchsite.web.views.parameters import Paging, parameter

WORDS_A_PAGE = 200
RANGES = {"0–9": ("", "a"), "other": ("{", "\U0010ffff")}


def dictionary(request: HttpRequest) -> HttpResponse:
    # By code point on both databases: PostgreSQL's own order depends on its locale.
    words = Word.objects.annotate(key=Collate("text", "C") if connection.vendor == "postgresql" else F("text"))
    first_word = words.filter(key__gte="a").order_by("key").values_list("text", flat=True)
    start = lower(parameter(request, "letter"))[:80] or (first_word.first() or "a")[0]
    low, high = RANGES.get(start, (start, start + "\U0010ffff"))
    paging = Paging.of(request, WORDS_A_PAGE)
    shown = paging.trimmed(list(words.filter(key__gte=low, key__lt=high).order_by("key")[paging.window]))
    ranks = WordUrl.objects.filter(word__among=[word.id for word in shown])
    pages = dict(ranks.values_list("word").annotate(Count("id")))
    context = {
        "letters": [*ascii_lowercase, *RANGES],
        "letter": start,
        "words": [(word.text, pages.get(word.id, 0)) for word in shown],
        "paging": paging,
        "is_listed": Installation.objects.filter(dictionary_mode=Installation.Mode.LISTED).exists(),
    }
    return render(request, "web/words.html", context)


def word(request: HttpRequest, word: str) -> HttpResponse:
    word = lower(clean(word))[:200]
    return render(request, "web/word.html", {"word": word, "pages": pages_of(word)})

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.search.page_texts.folded_texts import FoldedTexts
from searchsite.search.query.parser import parse
from searchsite.search.results.highlights import Highlighter
from searchsite.text.analysis.tokens import fold, lower


def marked(query, text, language="en"):
    return [text[start:end] for start, end in Highlighter(parse(query), language).spans(text)]


@pytest.mark.parametrize(
    ("query", "text", "marks"),
    [
        ('"the sea"', "The end of the sea, the sky and a sea.", ["the sea"]),
        ('"the sea" sea', "The end of the sea, and a sea.", ["the sea", "sea"]),
        ('"to be or not to be"', "To be, or not to be: to die.", ["To be, or not to be"]),
        ('"max wal"', "max of max_wal_size", ["max_wal"]),
        ('"the"', "the sea", ["the"]),
        ('"图书 馆"', "图书和图书馆", ["图书馆"]),
        ("我们的图书馆在哪里", "他的图书馆很大，在山里的", ["的图书馆"]),
        ("พนักงานลาได้กี่วัน", "เวลาที่พนักงานขอลา", ["พนักงาน", "ลา"]),
        ("% operator", "The % operator, 5% of it", ["%", "operator"]),
        ("rock - pool", "rock - pool", ["rock", "pool"]),
    ],
)
def test_marks(query, text, marks):
    assert marked(query, text) == marks


@pytest.mark.parametrize(
    "query", ["happy otters", "post postmortem", "mueller otter", "图书馆 otter", "ott* time", "-> x"]
)
def test_no_text_is_worth_more_than_its_bound(query):
    texts = ["Happiness", "An otter.", "post-mortem", "Müller's otters", "去图书馆", "readTimeMs", "a -> b", "nothing"]
    highlighter = Highlighter(parse(query), "en")
    folded = FoldedTexts([fold(lower(text)) for text in texts])

    worths = [highlighter.worth_of(highlighter.find(text)) for text in texts]
    bounds = [highlighter.most_worth_at(highlighter.flags_in(folded), place) for place in range(len(texts))]

    assert any(worths)
    assert all(worth <= bound for worth, bound in zip(worths, bounds, strict=True))
    assert bounds[-1] == 0 or "->" in query


def test_the_worth_of_some_terms_does_not_depend_on_their_order():
    idfs = {"kelp": 1e16} | {f"otter{n}": 1.0 for n in range(100)}

    assert Highlighter(parse("kelp"), "en", idfs).worth_of([(0, 1, term) for term in idfs]) == 1e16 + 100


@pytest.mark.parametrize(
    ("query", "text", "language", "marks"),
    [("otter", '("Otters"), OTTER.', "en", ["Otters", "OTTER"]), ("tür", "(Haustür), Haus", "de", ["tür"]),
     ("garten", "(Kindergarten),", "de", ["garten"])],
)  # fmt: skip
def test_a_word_is_marked_without_the_signs_around_it(query, text, language, marks):
    assert marked(query, text, language) == marks


PIECES = [*"-._\"' *>ßİﬁ½ـ\u200c\u0301ーｶﾞヴァ・图ำกི་ཀ🦔", "v1.2", "readMs", "Hausboot", "f", "1,000"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=500)
@given(TEXTS, TEXTS, st.sampled_from(["en", "de", "ar", "vi"]))
def test_spans_lie_in_the_text_in_order_and_apart(query, around, language):
    text = f"{around}{query} {query}"
    spans = Highlighter(parse(query), language).spans(text)
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(one[1] < other[0] for one, other in pairwise(spans))

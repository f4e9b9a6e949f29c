from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.text.analysis.languages import declared_language, detect_language
from searchsite.text.analysis.tokens import Memo, clean, identifiers_of, terms_of, word_counts_of, word_spans, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Otter, OTTER; l’écureuil", ["otter", "otter", "l", "écureuil"]),
        ("C, C++ and C#. a#b", ["c", "c++", "and", "c#", "a", "b"]),
        ("max_wal_size os.path.join", ["max_wal_size", "os", "path", "join"]),
        ("Straße İzmir ﬁne Acme™", ["strasse", "izmir", "fine", "acme"]),
        ("图书馆abc寿司", ["图", "书", "馆", "abc", "寿", "司"]),
        ("2³² m² 1½", ["2", "32", "m2", "1", "1", "2"]),
        ("កម្ពុ ๒๕ བོད་སྐད།", ["ក", "ម", "្", "ព", "ុ", "๒๕", "བོད", "སྐད"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_words(text, words):
    assert words_of(text) == words


def test_terms_fold_accents_and_split_at_underscores():
    assert terms_of("Crème cre\u0300me Øl şehir __max_wal__") == ["creme", "creme", "ol", "sehir", "max", "wal"]


@pytest.mark.parametrize(
    ("chunk", "identifiers"),
    [("os.path.join(a,", ["os.path.join"]), ("--dry-run.", ["--dry-run"]), ("**", ["**"]), ("plain.", [])],
)
def test_identifiers(chunk, identifiers):
    assert identifiers_of(chunk) == identifiers


@given(st.text())
def test_clean_text_can_be_stored_and_is_not_changed_again(text):
    cleaned = clean(text)
    assert "\0" not in cleaned
    assert cleaned.encode().decode() == cleaned
    assert clean(cleaned) == cleaned


@given(st.text("abCé_+#1 .-图’", max_size=40))
def test_highlights_and_counts_see_the_same_words(text):
    assert [word for *_, word in word_spans(text)] == words_of(text)


@given(st.text("aBcé_+#1.,=-(' 图ทำ™²İßΣ\u0301\u00a0\x1c＃＋", max_size=12))
def test_counting_by_the_short_cut_finds_the_same_words(text):
    assert word_counts_of(text) == Counter(words_of(text))


def test_a_memo_stays_bounded_and_right():
    memo = Memo(str.upper, limit=100)
    assert all(memo[f"k{n}"] == f"K{n}" for n in range(110))
    assert len(memo) < 100


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Die Häuser sind nicht auf der Straße und das ist gut", "de"),
        ("Les maisons sont dans la rue et il pleut sur les toits", "fr"),
        ("The houses are in the street and it is raining", "en"),
        ("Мы читали старые книги", "ru"),
        ("東京で美味しい寿司を食べました", "ja"),
        ("我们的图书馆很大", "zh"),
        ("x1 y2 z3", "en"),
    ],
)
def test_a_language_is_detected(text, language):
    assert detect_language(words_of(text)) == language


def test_a_declared_language_loses_its_region():
    assert [declared_language(tag) for tag in ("de-CH", "EN_us", "nb", "{{lang}}", "und")] == ["de", "en", "no", "", ""]

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.search.indexing.terms import counted_terms_in, terms_in
from searchsite.text.tokens import terms_of, words_of

PIECES = [*"aBé_+#1.,:=-()'\"’ 图ทำ🦔ـ", "v1.2", "readMs", "000"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), st.sampled_from(["en", "ar"]))
def test_the_index_has_the_words_that_are_counted_and_the_terms_that_a_phrase_asks_for(text, language):
    counts = Counter()
    folded = counted_terms_in([text], language, counts).folded
    assert counts == Counter(words_of(text))
    assert terms_in([text], language).words.split() == words_of(text)
    assert folded.split() == terms_of(text)

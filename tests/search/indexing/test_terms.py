from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.search.fields import GAP
from searchsite.search.indexing import terms
from searchsite.search.indexing.terms import CutText, word_counts
from searchsite.text.analysis.tokens import Memo, terms_of, words_of

PIECES = [*"aBé_+#1.,:=-()'\"’ 图ทำ🦔ـ", "v1.2", "readMs", "000"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@settings(max_examples=500)
@given(TEXTS, st.sampled_from(["en", "ar"]))
def test_the_index_has_the_words_that_are_counted_and_the_terms_that_a_phrase_asks_for(text, language):
    cut = CutText([text], language)
    assert word_counts(cut) == Counter(words_of(text))
    assert cut.folded().split() == terms_of(text)


@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from(["en", "de"]))
def test_each_block_has_the_stems_that_it_would_have_alone(texts, language):
    alone = [CutText([text], language) for text in texts]
    expected = [sorted(f"{cut.all_stems()} {cut.parts()}".replace(GAP, "").split()) for cut in alone]
    assert [sorted(stems.split()) for stems in CutText(texts, language).stems_by_block] == expected


@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from([*'._-()",;:“”=', "os", "Py", "REF", "a", "é", "1", "path" * 4]), min_size=1, max_size=8)
)
def test_a_chunk_gets_the_same_terms_by_a_shortcut(pieces):
    chunk = "".join(pieces)
    the_long_way = Memo(lambda chunk: terms._cut_at_separators(chunk, "en", the_long_way))
    assert columns_of(terms._cuts_in("en")[chunk]) == columns_of(the_long_way[chunk])


def columns_of(cut):
    return cut.words, cut.folded, cut.stems, cut.identifiers, cut.other_stems, cut.parts

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.search.page_texts.folded_texts import bare
from searchsite.search.results.likely_chunks import likely_chunks
from searchsite.text.analysis.tokens import fold, lower

PIECES = ["post", "Post", "mortem", "t", "-", "_", ",", "->", " ", "\n", "\xa0", "“", "—", "é", "ß", "™"]
MARKS = [b"post", b"postmortem", b"t", b">", b"e", b"ss"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.lists(st.sampled_from(MARKS), max_size=3))
def test_the_scans_find_exactly_the_chunks_that_have_a_mark(text, marks):
    chunks = [(chunk.start(), chunk[0]) for chunk in re.finditer(r"\S+", text)]
    expected = [each for each in chunks if any(mark in bare(fold(lower(each[1]))).encode() for mark in marks)]
    assert likely_chunks(text, marks) == expected

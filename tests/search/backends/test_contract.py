"""What every back end must do. These tests know only the interface: a new back end adds itself to BACKENDS."""

from datetime import UTC, datetime

import pytest

from searchsite.corpus.writing.changes import Position
from searchsite.search.backends import backend as configured_backend
from searchsite.search.backends.interface import (
    PASSAGE,
    Completion,
    Counting,
    IndexFaultError,
    Misspelling,
    Search,
)  # fmt: skip
from searchsite.search.backends.queries import (
    EVERYTHING,
    NOTHING,
    ORIGINALS,
    Bool,
    Boost,
    Constant,
    Phrase,
    Prefix,
    Range,
    Term,
    WordCount,
    all_of,
    among,
    any_of,
    filtered,
    in_groups,
    within,
)  # fmt: skip
from searchsite.search.fields import GAP, Entry, Texts
from searchsite.text.documents import Document
from tests.support.opensearch import ONE_SERVER

BACKENDS = ["embedded", pytest.param("opensearch", marks=ONE_SERVER)]
FIRST, SECOND = Position(1, 11), Position(2, 22)


def entry(url_id, text, passages=None, site="a.org", lang="en", kind="html", published=None, tally=None, **others):
    words = [word for word in text.split() if word != GAP]
    tally = tally or " ".join(f"{word}:{words.count(word)}" for word in set(words))
    texts = Texts(**dict.fromkeys(Texts._fields, "") | {"text": " ".join(words), "exact": text, "tally": tally})
    document = Document(
        lang=lang, kind=kind, published=None if published is None else datetime.fromtimestamp(published, UTC)
    )
    parts = [(n, n + 1, each) for n, each in enumerate(passages or [text])]
    usual = {
        "group": url_id,
        "is_grouped": False,
        "is_copy": others.get("group", url_id) != url_id,
        "host_id": 1,
        "children": 0,
        "inbound": 0,
        "depth": 0,
        "site_id": 1,
        "grants": {},
    }
    return Entry(url_id, f"https://{site}/{url_id}", document, texts, parts, len(words), **usual | others)


ENTRIES = [
    entry(1, "sea otter eats urchin", published=100, inbound=7),
    entry(2, f"otter otter otter sea {GAP} otter river", published=300, site="b.org"),
    entry(3, "kelp forest urchin barren", ["kelp forest", "urchin barren"], published=200, kind="pdf"),
    entry(4, "limpet shell one", is_grouped=True),
    entry(5, "limpet shell two", is_grouped=True, group=4, lang="da"),
    entry(6, "limpet limpet shell two", is_grouped=True, group=4, lang="da"),
    entry(7, "limpet"),
]


@pytest.fixture(params=BACKENDS)
def empty(request, new_installation):
    new_installation(None, **(request.getfixturevalue("in_opensearch") if request.param == "opensearch" else {}))
    with configured_backend().lock():
        yield configured_backend()


@pytest.fixture
def backend(empty):
    empty.rebuild(ENTRIES, FIRST)
    return empty


@pytest.fixture
def reader(backend):
    return backend.reader()


def word(text):
    return Term("text", text)


def count(reader, query):
    return reader.search(Search(query, total=True))[0].total


def scores(reader, query):
    return reader.scores(query, 100)


def test_before_the_first_build_there_is_no_index_and_after_it_an_empty_one_answers(empty):
    assert empty.position() is None
    with pytest.raises(IndexFaultError):
        empty.reader()
    empty.rebuild([], FIRST)
    reader = empty.reader()
    assert (empty.position(), reader.position, reader.size, reader.languages) == (FIRST, FIRST, 0, ["en"])
    assert (count(reader, EVERYTHING), scores(reader, word("otter"))) == (0, {})
    assert reader.passages([1], {"otter": 1}) == []


MATCHES = {
    word("otter"): {1, 2},
    word("absent"): set(),
    Term("kind", "pdf"): {3},
    Term("domain", "org"): {1, 2, 3, 4, 5, 6, 7},
    Phrase("exact", ("sea", "otter")): {1},  # not across a gap
    Phrase("exact", ("sea", "urchin"), slop=2): {1},
    Prefix("exact", ("urch",)): {1, 3},
    Prefix("exact", ("kelp", "for")): {3},
    Prefix("address", ("a.org/1",)): {1},
    Prefix("address", ("a.org/.",)): set(),  # no pattern
    Range("published", 100, 200): {1, 3},
    Range("length", 0, 3): {4, 5, 7},
    among([2, 3, 99]): {2, 3},
    among(range(3, 1000)): {3, 4, 5, 6, 7},
    among([]): set(),
    in_groups([4]): {4, 5, 6},
    ORIGINALS: {1, 2, 3, 4, 7},
    NOTHING: set(),
    all_of([word("otter"), word("urchin")]): {1},
    any_of([word("river"), word("kelp")]): {2, 3},
    Bool(must=(word("otter"),), should=(word("kelp"),)): {1, 2},
    Bool(must=(EVERYTHING,), must_not=(word("limpet"), word("otter"))): {3},
    within(word("urchin"), word("otter")): {1, 3},
    filtered(word("otter"), word("urchin")): {1},
}


def test_each_kind_of_query_matches_and_counts_its_pages(reader):
    found = reader.search(*(Search(query, 10, total=True) for query in MATCHES))
    assert dict(zip(MATCHES, (set(each.ids) for each in found), strict=True)) == MATCHES
    assert [each.total for each in found] == list(map(len, MATCHES.values()))


def test_scores(reader):
    plain = scores(reader, word("otter"))
    assert list(plain) == [2, 1]
    assert scores(reader, Boost(word("otter"), 3)) == pytest.approx({pk: 3 * score for pk, score in plain.items()})
    assert scores(reader, filtered(word("otter"), word("sea"))) == pytest.approx(plain)
    assert scores(reader, any_of([Constant(word("otter"), 1), Constant(word("urchin"), 2)])) == {1: 3, 3: 2, 2: 1}
    assert scores(reader, WordCount("otter")) == {2: 4, 1: 1}


def test_an_order_a_limit_numbers_and_facets(reader):
    [found] = reader.search(Search(among([1, 2, 3]), 2, "published", ("children", "length"), True, ("site", "kind")))
    assert (found.by_page, found.numbers, found.total) == ({2: 300, 3: 200}, {"children": [0, 0], "length": [6, 4]}, 3)
    assert found.facets == {"site": {"a.org": 2, "b.org": 1}, "kind": {"html": 2, "pdf": 1}}
    assert reader.search(Search(EVERYTHING, facets=("site",), facet_values=1))[0].facets == {"site": {"a.org": 6}}


def test_a_group_is_one_hit_and_counts_once_for_each_value_of_a_facet(reader):
    everywhere, in_copies = reader.search(
        Search(WordCount("limpet"), 2, numbers=("group",), total=True, facets=("lang", "kind"), collapse=True),
        Search(word("two"), 5, numbers=("group",), total=True, facets=("lang",), collapse=True),
    )
    assert (everywhere.ids, everywhere.numbers["group"], everywhere.total) == ([6, 7], [4, 7], 2)
    assert everywhere.facets == {"lang": {"en": 2, "da": 1}, "kind": {"html": 2}}
    assert (in_copies.numbers["group"], in_copies.total, in_copies.facets) == ([4], 1, {"lang": {"da": 1}})


def test_the_best_passage_of_each_page(reader):
    best = reader.passages([1, 2, 3], {"urchin": 1, "barren": 1})
    assert [(each.url_id, each.start, each.end) for each in best] == [(3, 1, 2), (1, 0, 1)]
    chosen = reader.passages([3, 5, 6], {"limpet": 1, "kelp": 1})
    assert sorted((each.url_id, each.start) for each in chosen) == [(3, 0), (5, 0), (6, 0)]


def test_statistics_and_features(reader):
    assert (reader.size, reader.size_with_replaced, reader.languages) == (7, 7, ["en", "da"])
    assert reader.mean_lengths["text"] == pytest.approx(25 / 7)
    assert reader.frequencies([word("otter"), word("absent")]) == {word("otter"): 2, word("absent"): 0}
    otter, pair = Counting("text", ("de:otter", "otter")), Counting("exact", ("otter", "otter"), is_phrase=True)
    numbers, counts = reader.features([1, 2, 3, 99], [otter, pair, Counting("title", ("otter",))])
    assert numbers["inbound"] == {1: 7, 2: 0, 3: 0}
    assert counts[otter] == pytest.approx({1: 1, 2: 4}, rel=0.2)
    assert counts[pair] == pytest.approx({2: 2}, rel=0.2)
    assert counts[Counting("title", ("otter",))] == {}


def test_the_statistics_of_some_pages(backend):
    odd = ['a"b', "c\\", "de:tang", "*", "(x", "AND"]
    backend.apply([], [entry(8, " ".join(odd), site_id=2, lang="de")], SECOND)
    reader, pages = backend.reader(), among([1, 3, 8])
    size, passages, languages, mean_lengths = reader.statistics_of(pages)
    assert (size, passages, languages, mean_lengths["text"]) == (3, 4, ["en", "de"], pytest.approx(14 / 3))
    assert reader.statistics_of(NOTHING)[:3] == (0, 0, ["en"])
    for field in ("text", PASSAGE):
        counts = {"otter": 1, "urchin": 2, "limpet": 0, "absent": 0} | dict.fromkeys(odd, 1)
        expected = {Term(field, text): count for text, count in counts.items()}
        assert reader.frequencies_on(pages, list(expected)) == expected


def test_a_score_without_the_engines_idf_is_the_same_for_a_rare_and_a_common_term(backend):
    backend.apply([2], [entry(8, "otter limpet rare")], SECOND)  # the engine still counts what was removed
    reader, texts = backend.reader(), ["otter", "limpet", "rare"]
    idfs, of_passages = (reader.engine_idfs([Term(field, text) for text in texts]) for field in ("text", PASSAGE))
    by_page = [scores(reader, term)[8] / idf for term, idf in idfs.items()]
    by_passage = [reader.passages([8], {term.value: 1 / idf})[0].score for term, idf in of_passages.items()]
    assert by_page == pytest.approx([by_page[0]] * 3, rel=1e-5)
    assert by_passage == pytest.approx([by_passage[0]] * 3, rel=1e-5)


def test_completions_and_near_spellings(reader):
    asked = Completion("exact", "s", 5), Completion("exact", "s", 1), Completion("exact", "s", 5, word("otter"))
    assert reader.completions(*asked) == [{"shell": 3, "sea": 2}, {"shell": 3}, {"sea": 2}]
    typos = {"oter": 1, "toter": 1, "lmpeet": 2, "lmpett": 1, "zebra": 2, "ximpit": 2, "ilmpit": 2}
    near = reader.near_spellings(*(Misspelling("exact", typo, edits) for typo, edits in typos.items()))
    assert near == [{"otter": 2}, {"otter": 2}, {"limpet": 4}, {}, {}, {"limpet": 4}, {"limpet": 4}]


def test_near_spellings_on_some_pages_are_not_masked_by_nearer_ones_elsewhere(empty):
    empty.rebuild([entry(1, "harbour"), entry(2, "harbour harbor"), entry(3, "harbour"), entry(4, "kelp")], FIRST)
    asked = (Misspelling("exact", "harbr", 2, pages) for pages in (None, among([1, 3]), among([4])))
    assert empty.reader().near_spellings(*asked) == [{"harbor": 1}, {"harbour": 2}, {}]


def test_each_of_several_near_spellings_is_counted_on_the_allowed_pages_alone(empty):
    empty.rebuild([entry(1, "cart card"), entry(2, "cart care"), entry(3, "cart card carp")], FIRST)
    asked = Misspelling("exact", "carx", 1, among([1, 2]))
    assert empty.reader().near_spellings(asked) == [{"cart": 2, "card": 1, "care": 1}]


def test_the_keys_of_the_pages_sites_can_be_listed_counted_and_left_out(empty):
    empty.rebuild([entry(n, "kelp", site_id=n) for n in range(1, 151)], FIRST)
    reader, keys = empty.reader(), {str(n): 1 for n in range(1, 151)}
    assert reader.completions(Completion("site_key", "", 1000, EVERYTHING)) == [keys]
    assert reader.search(Search(word("kelp"), facets=("site_key",), facet_values=150))[0].facets == {"site_key": keys}
    rest = Bool(must=(word("kelp"),), must_not=tuple(Term("site_key", key) for key in list(keys)[1:]))
    assert reader.search(Search(rest, 5, numbers=("site_id",)))[0].numbers == {"site_id": [1]}


def test_changes_replace_pages_whole_and_an_open_reader_keeps_its_view(backend, reader):
    backend.apply([1, 3, 99], [entry(1, "walrus"), entry(8, "walrus tusk")], SECOND)
    after = backend.reader()
    assert (backend.position(), after.size, set(scores(after, word("walrus")))) == (SECOND, 7, {1, 8})
    assert not after.has(word("urchin"))
    assert after.passages([1, 3], {"urchin": 1}) == []
    assert after.near_spellings(Misspelling("exact", "urchn", 1)) == [{}]
    assert after.completions(Completion("exact", "urc", 5, EVERYTHING)) == [{}]
    assert count(reader, word("urchin")) == 2
    assert backend.is_sound()


@pytest.mark.parametrize("whole", [False, True])
def test_what_is_staged_is_unseen_until_it_is_published(backend, whole):
    if whole:
        backend.rebuild([entry(8, "walrus")], SECOND, staged=True)
    else:
        backend.apply([1, 2], [entry(8, "walrus")], SECOND, staged=True)
    assert (backend.position(), backend.position(staged=True)) == (FIRST, SECOND)
    assert (count(backend.reader(), word("otter")), count(backend.reader(), word("walrus"))) == (2, 0)
    backend.publish()
    assert (backend.position(), backend.position(staged=True)) == (SECOND, None)
    assert (count(backend.reader(), word("otter")), count(backend.reader(), word("walrus"))) == (0, 1)


def test_a_rebuild_that_fails_leaves_the_old_index(backend):
    def entries():
        yield entry(8, "walrus")
        raise KeyError

    with pytest.raises(KeyError):
        backend.rebuild(entries(), SECOND)
    assert (backend.position(), count(backend.reader(), word("otter"))) == (FIRST, 2)

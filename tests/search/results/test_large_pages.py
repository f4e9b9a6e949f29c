import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.corpus.db.locking import writing
from searchsite.corpus.states import State
from searchsite.corpus.writing import content
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from searchsite.search.results.stored_pages import passage_as_markdown
from searchsite.text.documents import Block, Document, layout, parts
from tests.extract.files.making import read
from tests.extract.files.samples import sample
from tests.support.corpus import ORIGIN


def store(documents):
    with writing():
        ingest(
            [Outcome(f"{ORIGIN}/{name}", State.INDEXED, status=200, document=each) for name, each in documents.items()]
        )
    refresh_all()


def make_small_pages_large(patch):
    patch.setattr(content, "LARGEST_WHOLE", 100)
    patch.setattr(parts, "PART_SIZE", 500)


def test_a_search_quotes_a_large_sheet_from_one_part(orbweave, monkeypatch):
    make_small_pages_large(monkeypatch)
    rows = [f"{1000 + n},{'sea otter' if n % 2 else 'river stoat'},Oslo" for n in range(200)]
    rows[150], rows[170] = "7,river otter,Málaga", "8,zebra finches,Lima"
    document = read("\n".join(["id,animal,city", *rows]), "animals.csv")
    store({"animals.csv": document})
    monkeypatch.delattr(content.Parts, "whole")

    for query, row in {
        "malaga": "id: 7 · animal: river otter · city: Málaga",
        "river otter": "id: 7 · animal: river otter · city: Málaga",
        "finch": "id: 8 · animal: zebra finches · city: Lima",
        "1199": "id: 1199 · animal: sea otter · city: Oslo",
        "which city has the zebra finches in it": "id: 8 · animal: zebra finches · city: Lima",
    }.items():
        [result] = engine.search(query, mend=False).results
        assert result.snippet == row
        assert document.blocks[result.block].text in row
    assert "zebra finches" in passage_as_markdown(result)
    assert engine.search("otter").results[0].matches == 101


@given(st.lists(st.sampled_from(["table(", "tr(", "th(", "td(", "ul(", ")", ")", "1", "1", "9"])), st.randoms())
def test_a_page_in_parts_comes_back_whole_and_each_part_has_its_layout(tokens, chance):
    count = sum(int(token) for token in tokens if token.isdigit())
    blocks = [Block(chance.choice(["h2", "cell"]), f"{n} " + "é" * chance.randrange(300)) for n in range(count)]
    document = Document("Otters", blocks, layout=" ".join(tokens), anchors=["top"], max_snippet=20)
    with pytest.MonkeyPatch.context() as patch:
        make_small_pages_large(patch)
        stored = content.encode(document)

    assert content.is_in_parts(stored)
    assert content.decode("Otters", stored) == document
    for index, block in list(enumerate(blocks))[::5]:
        part, stored_parts = content.decode("", content.around(stored, index)), content.Parts(stored)
        assert part.blocks[index - stored_parts.offset(stored_parts.number_of(index))] == block
        assert sum(int(count) for count, _, _ in layout.TOKEN.findall(part.layout) if count) == len(part.blocks)
        assert part.max_snippet == 20


def test_a_file_is_found_by_its_name_and_its_margins(orbweave):
    names = {"narwhal-budget.pdf": "plan.pdf", "WalrusReport_2024.docx": "zoo.docx", "other.pdf": "plan.pdf"}
    files = {name: read(sample(source), name) for name, source in names.items()}
    store(files | {"puffin notes.txt": read("Nothing new.", "puffin notes.txt")})

    def found(query):
        return [result.url.rpartition("/")[2] for result in engine.search(query).results]

    assert found("narwhal-budget.pdf") == found("narwhal") == ["narwhal-budget.pdf"]
    assert found("WalrusReport_2024.docx") == found("walrus report") == found("QX4471") == ["WalrusReport_2024.docx"]
    assert found("puffin") == ["puffin notes.txt"]

import pytest

from searchsite.extract import UnreadableError
from tests.extract.files.making import line, pdf, read
from tests.extract.files.samples import sample


def prose(y, opening="Otters"):
    return line(f"{opening} swim in the river all day, and", y) + line("sleep on its bank at night.", y - 12)


def outline(document):
    return [(block.kind, block.text.split()[0], block.anchor) for block in document.blocks if block.main]


def test_a_pdf_from_libreoffice_has_its_title_headings_and_links():
    document = read(sample("plan.pdf"))
    assert (document.kind, document.title, document.author) == ("pdf", "Moving the café", "Facilities")
    assert [each for each in outline(document) if each[0] != "text"] == [
        ("h2", "Moving", ""),
        ("h3", "Rooms", "page=2"),
    ]
    assert [mention.text for mention in document.links["http://intranet.test/map"]] == ["the map"]


def test_the_largest_text_replaces_a_title_that_a_program_left():
    page = line("Acme Ltd", 760) + line("Rules for", 700, 24) + line("the river", 672, 24) + prose(600)
    assert read(pdf(page, title="Microsoft Word - draft3.docx")).title == "Rules for the river"


def test_a_pdf_that_opens_with_a_sentence_takes_its_files_name():
    assert read(pdf(prose(700), title="untitled"), "river_rules.pdf").title == "river rules"


def test_paragraphs_are_told_by_their_distance_and_pages_are_places():
    document = read(pdf(prose(700) + prose(660, "Minks"), prose(700, "Voles")))
    assert outline(document) == [("text", "Otters", ""), ("text", "Minks", ""), ("text", "Voles", "page=2")]
    assert document.blocks[0].text == "Otters swim in the river all day, and sleep on its bank at night."


def test_a_bookmark_makes_a_heading_of_a_line_in_ordinary_type():
    pages = prose(700), line("2.1 Feeding", 712) + prose(700)
    assert outline(read(pdf(*pages, bookmarks=[("Feeding", 1)])))[1:] == [
        ("h2", "2.1", "page=2"),
        ("text", "Otters", ""),
    ]


def test_running_heads_are_no_main_text():
    pages = [line(f"River rules, page {n}", 770) + prose(700 - 20 * n) for n in range(1, 5)]
    assert [block.text for block in read(pdf(*pages)).blocks if not block.main] == [
        f"River rules, page {n}" for n in range(1, 5)
    ]


def test_a_word_that_is_broken_at_a_lines_end_is_whole():
    assert "harpsichord" in read(pdf(line("We bought a harpsi-", 700) + line("chord today.", 688))).main_text()


def test_a_scan_says_why_it_has_no_text():
    with pytest.raises(UnreadableError, match="scanned"):
        read(pdf("0 0 100 100 re f", title="Scan 0001"), "contract.pdf")

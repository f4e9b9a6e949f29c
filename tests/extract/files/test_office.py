from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.extract import UnreadableError
from searchsite.reasons import Reason
from tests.extract.files.making import read, with_part, zipped
from tests.extract.files.samples import sample

KINDS = {
    **dict.fromkeys(("plan.docx", "plan.doc", "plan.odt", "plan.rtf", "plan.epub"), "document"),
    **dict.fromkeys(("rooms.xlsx", "rooms.xls", "rooms.ods"), "sheet"),
    **dict.fromkeys(("talk.pptx", "talk.ppt", "talk.odp"), "slides"),
}


def code_of(body, name=""):
    with pytest.raises(UnreadableError) as failure:
        read(body, name)
    return failure.value.code


def titled(name, title):
    core = f'<coreProperties><title xmlns="http://purl.org/dc/elements/1.1/">{title}</title></coreProperties>'
    return with_part(sample(name), "docProps/core.xml", core)


@pytest.mark.parametrize(("name", "kind"), KINDS.items())
def test_a_file_is_known_by_its_content_alone(name, kind):
    document = read(sample(name))
    assert (document.kind, document.title, document.author) == (kind, "Moving the café", "Facilities")
    assert "The aquarium goes last" in document.main_text()
    assert "observatory" in document.main_text()
    exported_at = "2026-12-25"  # an EPUB from LibreOffice has no other date
    assert str(document.published.date()) == (exported_at if name == "plan.epub" else "2021-03-04")


@pytest.mark.parametrize("name", sorted(KINDS.keys() - {"rooms.xls", "talk.ppt"}))
def test_links_are_found(name):
    assert list(read(sample(name)).links) == ["http://intranet.test/map"]


@pytest.mark.parametrize(
    ("name", "place"),
    {
        "plan.docx": "Rooms", "plan.rtf": "Rooms", "plan.odt": "Rooms", "rooms.xlsx": "'Rooms'!A1",
        "rooms.xls": "'Rooms'!A1", "rooms.ods": "Rooms", "talk.pptx": "3", "talk.odp": "page3",
    }.items(),
)  # fmt: skip
def test_a_heading_has_the_place_that_its_program_opens(name, place):
    assert [(block.kind, block.anchor) for block in read(sample(name)).blocks if block.text == "Rooms"] == [
        ("h2", place)
    ]


def test_an_epubs_heading_links_to_its_chapter():
    chapter = '<html xmlns="http://www.w3.org/1999/xhtml"><body><h2>Crates</h2><p>Pack them.</p></body></html>'
    document = read(with_part(sample("plan.epub"), "OEBPS/sections/section0001.xhtml", chapter))
    assert [block.anchor for block in document.blocks if block.text == "Crates"] == ["epubcfi(/6/2!/4)"]


@pytest.mark.parametrize("name", ["plan.docx", "plan.doc", "plan.odt", "plan.rtf"])
def test_tables_and_footnotes_are_read_and_markup_stays_text(name):
    blocks = read(sample(name)).blocks
    cells = [block.text for block in blocks if block.kind == "cell" and block.text]
    assert cells == ["Room", "Floor", "Seats", "observatory", "12"]
    assert {"Crates are marked <b> for the basement.", "Feed the guppies first."} <= {block.text for block in blocks}


@pytest.mark.parametrize(
    "left",
    ["", "Microsoft Word - draft3.docx", "Microsoft Word - draft3", "PowerPoint Presentation", "Document1", "Slide 1",
     "Untitled 2", r"C:\Users\ann\plan", "plan_v2.doc", "(anonymous)", "draft3", "-"],
)  # fmt: skip
def test_a_title_that_a_program_left_gives_way_to_the_heading(left):
    assert read(titled("plan.docx", left), "draft3.docx").title == "Moving plan"
    assert read(titled("talk.pptx", left), "draft3.pptx").title == "Moving plan"


@pytest.mark.parametrize("title", ["Microsoft Word for beginners", "Document retention", "1984", "Node.js", "Budget"])
def test_a_real_title_stays(title):
    assert read(titled("plan.docx", title), "draft3.docx").title == title


def test_a_sheet_without_a_title_takes_its_files_name():
    assert read(titled("rooms.xlsx", "Book1"), "Room_list 2021.xlsx").title == "Room list 2021"


@pytest.mark.parametrize("name", ["locked.docx", "locked.doc", "locked.odt", "locked.xls", "locked.pdf"])
def test_a_locked_file_says_so(name):
    assert code_of(sample(name)) == Reason.LOCKED


@pytest.mark.parametrize("name", ["plan.docx", "plan.doc", "rooms.ods", "talk.ppt", "plan.epub", "plan.pdf"])
def test_a_file_that_is_cut_short_is_damaged(name):
    assert code_of(sample(name)[:1500]) == Reason.DAMAGED


def test_what_is_only_named_like_an_office_file_is_damaged():
    assert code_of(b"\x01\x02 nothing of the kind", "plan.docx") == Reason.DAMAGED


def test_another_kind_of_archive_is_no_document():
    assert read(zipped({"mimetype": "image/openraster"})) is None


def test_a_zip_bomb_is_too_large():
    assert code_of(with_part(sample("plan.docx"), "word/document.xml", b" " * 130 * 2**20)) == Reason.TOO_LARGE


def test_damaged_properties_cost_only_themselves():
    assert read(with_part(sample("plan.docx"), "docProps/core.xml", "<a><b>")).title == "Moving plan"


def test_an_entity_in_the_properties_reads_no_file(tmp_path):
    (tmp_path / "secret").write_text("aardvark")
    core = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]><a><title>&e;</title></a>'
    assert read(with_part(sample("plan.docx"), "docProps/core.xml", core)).title == "Moving plan"


def test_an_rtf_title_is_read_in_its_code_page():
    assert read(rb"{\rtf1\ansi\ansicpg1251{\info{\title \'cf\'eb\'e0\'ed \{2\}}}Some text.\par}").title == "План {2}"


@given(st.sampled_from([*KINDS, "plan.pdf"]), st.randoms(use_true_random=True))
def test_damage_gives_a_document_or_a_reason(name, chance):
    body = bytearray(sample(name))
    for _ in range(5):
        body[chance.randrange(40, len(body))] = chance.randrange(256)
    with suppress(UnreadableError):
        document = read(bytes(body), name)
        assert document.kind == KINDS.get(name, "pdf")

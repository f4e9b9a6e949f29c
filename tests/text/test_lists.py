import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.errors import InputError
from searchsite.text.inputs import files
from searchsite.text.inputs.files import decode_file, read_text
from searchsite.text.inputs.lists import parse_seeds, parse_words
from searchsite.text.inputs.spreadsheets import csv_lines

ENTRIES = ["crème", "sea lion", "c#", "straw"]


@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]),
    separator=st.sampled_from(["\n", "\r\n", "\r", ",", " ; ", "\t", ",,\r\n\r\n", "  # a comment, too\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    quote=st.sampled_from(["", '"']),
    opening=st.sampled_from(["", "# animals\n", "sep=;\r\n", "```csv\n"]),
)
def test_a_word_list_reads_the_same_however_it_was_saved(encoding, separator, case, quote, opening):
    text = opening + separator.join(f"{quote}{case(entry)}{quote}" for entry in [*ENTRIES, "crème"])
    assert parse_words(decode_file(text.encode(encoding), "words"), "words") == ENTRIES


@pytest.mark.parametrize(
    ("text", "cause"), [("# nothing\n", "holds no words"), ("fine\n" + "x" * 500, "line 2: .* is too long")]
)
def test_a_bad_word_list_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_words(text, "words")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["über", "Hat", "één\r\néén", "è\nè\n", "c#;c++;€;±"])
def test_a_file_of_a_few_letters_is_not_misread(text, encoding):
    assert decode_file(text.encode(encoding), "words") == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\x1a\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode_file(text.encode(), "words") == text


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Word\notter\nsea lion", '"Word" on line 1'),
        ('No;Term;Note\n1;otter;"swims,\n# dives"\n2;sea lion # loud;see #1', '"Term" on line 1'),
        ("Our animals,\n,\nkeyword,count\notter,3\nsea lion,4", '"keyword" on line 3'),
        ("Animal,,Seen\nword,note,count\notter,,3\nsea lion,,4\nTotal,,7", '"word" on line 2'),
        ('otter,"sea\nlion"', "no column has the title"),
    ],
)
def test_a_word_lists_titles_and_notes_are_no_words(text, title):
    words = parse_words(text, "animals.csv")
    assert words == ["otter", "sea lion"]
    assert words.summary.startswith("Took 2 words from animals.csv: otter, sea lion (")
    assert title in words.summary


@pytest.mark.parametrize("text", ["excel\nword\naccess", "excel,word,access"])
def test_a_word_that_could_be_a_title_elsewhere_stays_a_word(text):
    assert parse_words(text, "words") == ["excel", "word", "access"]


def test_a_quote_that_is_never_closed_does_not_swallow_the_list():
    with pytest.raises(InputError, match="words, line 2: a quotation mark is never closed"):
        parse_words('otter\n"sea lion\nseal', "words")


@pytest.mark.parametrize("titles", ["url,note\n", "# no titles\n"])
def test_a_line_break_in_a_note_makes_no_seed(titles):
    text = titles + 'a.example,"moved from\nold.example\n# in May"\nb.example,'
    assert parse_seeds(text) == [(2, "a.example"), (5, "b.example")]


def test_a_note_with_a_number_sign_does_not_hide_its_seed():
    assert parse_seeds("Note,URL\nsee #3,a.example") == [(2, "a.example")]


def test_a_file_that_is_no_text_is_refused():
    with pytest.raises(InputError, match="is not text"):
        decode_file(b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x81\x8d" * 9, "words.xlsx")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "big", "wb") as file:
        file.truncate(files.MAX_LIST_BYTES + 1)
    with pytest.raises(InputError, match="larger than 20 MB"):
        read_text(tmp_path / "big")


def test_seeds_are_split_only_between_urls():
    text = 'https://a.example/x,y#top, b.example;"http://c.example/?p=1;q=2" # later\r\n\n127.0.0.1:80,localhost:81'
    assert parse_seeds(text) == [
        (1, "https://a.example/x,y#top"),
        (1, "b.example"),
        (1, "http://c.example/?p=1;q=2"),
        (3, "127.0.0.1:80"),
        (3, "localhost:81"),
    ]


@pytest.mark.parametrize(
    "text", ["URL\nhttps://a.example/x,y", 'Name;Site;Notes\nDocs;"https://a.example/x,y";see b.example\n;;']
)
def test_a_table_of_seeds_is_read_by_its_column(text):
    assert parse_seeds(text) == [(2, "https://a.example/x,y")]


def test_a_table_of_seeds_may_have_a_heading_above_its_titles():
    assert parse_seeds("Our sites;\n;\nName;URL\nDocs;a.example") == [(4, "a.example")]
    assert (1, "b.example") in parse_seeds("b.example\nURL\na.example")


def test_no_cell_becomes_a_formula():
    assert list(csv_lines([["=1+1", " @x", "-O2", "a;=b", -3]])) == ['"\'=1+1","\' @x","\'-O2","a;=b","-3"\r\n']

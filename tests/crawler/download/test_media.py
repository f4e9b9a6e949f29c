import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.download.media import Media, actual_media, file_name, not_indexed
from tests.extract.files.making import VAGUE, zipped
from tests.extract.files.samples import sample


@pytest.mark.parametrize(
    ("content_type", "start", "name", "media"),
    [
        ("text/html", sample("plan.docx"), "", Media.OFFICE),
        ("application/zip", sample("plan.epub"), "", Media.OFFICE),
        ("application/zip", zipped({"src/main.c": ""}), "code.zip", Media.OTHER),
        (VAGUE, zipped({"odd/first": ""}), "plan.DOCX", Media.OFFICE),
        ("application/msword", b"<!doctype html><title>Sign in</title>", "plan.doc", Media.HTML),
        ("application/vnd.ms-excel", b"a;b\n1;2\n", "export.php", Media.CSV),
        ("text/plain", b"<div align=center>Logo</div>", "README.md", Media.MARKDOWN),
        ("text/plain", b"# Not a heading\n\nText", "notes.txt", Media.TEXT),
        ("text/html", b"<!doctype html>", "README.md", Media.HTML),
        (VAGUE, b"Plain words", "notes.txt", Media.TEXT),
        (VAGUE, b"# Title\n\nText", "download", Media.MARKDOWN),
        (VAGUE, b"# Set things up\n\nmake all", "setup.sh", Media.OTHER),
        (VAGUE, b'a,b\n1,"two\nlines"\n3,"cut\nsho', "", Media.CSV),
        (VAGUE, b'{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "", Media.OTHER),
        (VAGUE, b"\x01,\x02\n\x03,\x04\n", "", Media.OTHER),
    ],
    ids=lambda value: str(value)[:20],
)
def test_content_counts_before_type_and_type_before_name(content_type, start, name, media):
    assert actual_media(content_type, start[:2048], name) is media


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        ("", "get it.php"),
        ('attachment; filename="Room list.csv"', "Room list.csv"),
        ("attachment; filename=x.md; filename*=UTF-8''caf%C3%A9.md", "café.md"),
        ("attachment; filename=Room list.csv", "Room list.csv"),
        ("attachment; filename*=nonsense''%E9.md", "get it.php"),
    ],
)
def test_a_file_is_named_by_its_header_or_else_its_url(disposition, name):
    assert file_name("http://a.test/files/get%20it.php?id=7", disposition) == name


def test_a_type_that_is_not_read_is_named_in_plain_words():
    assert not_indexed("application/x-7z-compressed", "backup.7z") == "its type is not indexed: a .7z file"
    assert not_indexed(VAGUE, "get.php") == "its type is not indexed: neither a page nor a document"


@given(st.text("a,;\"\n\r\t#=*'% \x0b\udc80", max_size=30))
def test_any_start_and_any_header_give_an_answer(text):
    name = file_name("http://a.test/", f"attachment; filename{text}")
    assert actual_media(VAGUE, text.encode(errors="replace"), name) in Media

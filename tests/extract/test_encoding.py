import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.extract.encoding import decode_page, decode_text

FRENCH = "Une crème brûlée à côté de l’écureuil."
RUSSIAN = "Мы читали старые книги в большой городской библиотеке, и вечером пошли домой."
JAPANESE = "東京で美味しい寿司を食べました。明日は図書館へ行って、古い本を読みます。"
CHINESE = "我们的图书馆很大，每天都有很多学生在这里读书和学习中国的历史。"
POLISH = "Zażółć gęślą jaźń, bo książka leży na stole."


@pytest.mark.parametrize(
    ("text", "actual", "in_header", "opening"),
    [
        (FRENCH, "utf-8", "", ""),
        (FRENCH, "utf-8-sig", "windows-1252", ""),
        (FRENCH, "utf-16", "utf-8", ""),
        (FRENCH, "cp1252", "", ""),
        (FRENCH, "cp1252", "iso-8859-1", ""),
        (FRENCH, "cp1252", "base64", '<meta charset="rot13">'),
        ("Größe" + "\xa0" * 20 + "informação", "cp1252", "iso-8859-1", ""),
        (RUSSIAN, "cp1251", "", ""),
        (RUSSIAN, "koi8-r", "", '<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">'),
        (JAPANESE, "shift_jis", "", ""),
        (JAPANESE, "euc-jp", "", '<?xml version="1.0" encoding="EUC-JP"?>'),
        (JAPANESE, "iso-2022-jp", "iso-2022-jp", ""),
        (CHINESE, "gbk", "gb2312", ""),
        (CHINESE, "gbk", "", ""),
        (POLISH, "cp1250", "", '<html lang="pl">'),
        (POLISH, "iso-8859-2", "iso-8859-2", ""),
        (POLISH, "iso-8859-2", "'iso-8859-2'", ""),
        (POLISH, "iso-8859-2", "", '<html lang="pl">'),
        ("הלוטרה שוחה בנהר ואוכלת דגים בכל יום.", "cp1255", "", '<html lang="he">'),
        (RUSSIAN, "cp1251", "windows-1251", '<meta charset="koi8-r">'),
        (RUSSIAN, "cp866", "", '<html lang="ru">'),
        (FRENCH, "cp1252", "", '<!-- <meta charset="koi8-r"> -->'),
    ],
)
def test_a_page_is_read_as_a_browser_reads_it(text, actual, in_header, opening):
    content_type = f"text/html; charset={in_header}" if in_header else "text/html"
    assert text in decode_page(f"{opening}<title>A page</title><p>{text}</p>".encode(actual), content_type)[1]


def test_one_bad_byte_does_not_spoil_utf_8():
    assert FRENCH in decode_page(FRENCH.encode() + b" \xff", "text/html; charset=utf-8")[1]


@pytest.mark.parametrize("quoted", ['<meta charset="koi8-r">', '<?xml version="1.0" encoding="koi8-r"?>'])
@pytest.mark.parametrize(("text", "actual"), [(FRENCH, "utf-8"), (FRENCH, "utf-16"), (RUSSIAN, "cp1251")])
def test_a_text_file_does_not_obey_a_declaration_that_it_quotes(quoted, text, actual):
    assert decode_text(f"{quoted} {text}".encode(actual), "text/plain") == f"{quoted} {text}"


@given(st.binary(max_size=60))
def test_any_bytes_give_text_with_no_nul(body):
    assert "\0" not in decode_page(body, "text/html")[1] + decode_text(body, "text/plain")

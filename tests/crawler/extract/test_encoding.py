import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extract.encoding import decode

FRENCH = "Une crème brûlée à côté de l’écureuil."
RUSSIAN = "Мы читали старые книги в большой городской библиотеке, и вечером пошли домой."
JAPANESE = "東京で美味しい寿司を食べました。明日は図書館へ行って、古い本を読みます。"
CHINESE = "我们的图书馆很大，每天都有很多学生在这里读书和学习中国的历史。"
POLISH = "Zażółć gęślą jaźń, bo książka leży na stole."


@pytest.mark.parametrize(
    ("text", "actual", "in_header", "opening"),
    [
        (FRENCH, "utf-8", "", ""),
        (FRENCH, "utf-8", "iso-8859-1", ""),
        (FRENCH, "utf-8-sig", "windows-1252", ""),
        (FRENCH, "utf-16", "utf-8", ""),
        (FRENCH, "utf-16-le", "", ""),
        (FRENCH, "cp1252", "", ""),
        (FRENCH, "cp1252", "utf-8", ""),
        (FRENCH, "cp1252", "iso-8859-1", ""),
        (FRENCH, "cp1252", "nonsense", '<meta charset="utf-16">'),
        (FRENCH, "cp1252", "base64", '<meta charset="rot13">'),
        ("Größe" + "\xa0" * 20 + "informação", "cp1252", "iso-8859-1", ""),
        (RUSSIAN, "cp1251", "", ""),
        (RUSSIAN, "cp1251", "utf-8", ""),
        (RUSSIAN, "cp1251", "iso-8859-1", ""),
        (RUSSIAN, "koi8-r", "iso-8859-1", '<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">'),
        (JAPANESE, "shift_jis", "", ""),
        (JAPANESE, "euc-jp", "", '<?xml version="1.0" encoding="EUC-JP"?>'),
        (JAPANESE, "iso-2022-jp", "iso-2022-jp", ""),
        (CHINESE, "gbk", "gb2312", ""),
        (CHINESE, "gbk", "", ""),
        (POLISH, "cp1250", "", '<html lang="pl">'),
        (POLISH, "iso-8859-2", "iso-8859-2", ""),
        (POLISH, "iso-8859-2", "'iso-8859-2'", ""),
        (POLISH, "iso-8859-2", "", '<html lang="pl">'),
        (POLISH, "cp1250", "iso-8859-1", '<html lang="pl">'),
        ("Žluťoučký kůň má velké uši a leží.", "iso-8859-2", "utf-8", '<html lang="cs">'),
        ("הלוטרה שוחה בנהר ואוכלת דגים בכל יום.", "cp1255", "", '<html lang="he">'),
        (RUSSIAN, "koi8-r", "windows-1251", '<meta charset="koi8-r">'),
        (RUSSIAN, "cp1251", "windows-1251", '<meta charset="koi8-r">'),
        (RUSSIAN, "cp866", "", '<html lang="ru">'),
        (JAPANESE, "iso-2022-jp", "", ""),
        (FRENCH, "cp1252", "", '<!-- <meta charset="koi8-r"> -->'),
    ],
)
def test_text_is_read_whatever_is_declared(text, actual, in_header, opening):
    content_type = f"text/html; charset={in_header}" if in_header else "text/html"
    assert text in decode(f"{opening}<title>A page</title><p>{text}</p>".encode(actual), content_type)


def test_one_bad_byte_does_not_spoil_utf_8():
    assert FRENCH in decode(FRENCH.encode() + b" \xff", "text/html")


@given(st.binary(max_size=60))
def test_any_bytes_give_text_with_no_nul(body):
    assert "\0" not in decode(body, "text/html")

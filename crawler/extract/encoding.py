"""The text of a page whose encoding is declared, wrongly declared, or not declared."""

import re

from w3lib.encoding import http_content_type_encoding, resolve_encoding

from searchsite.text.files import evident_encoding

DECLARED_IN_PAGE = re.compile(
    rb"""<(?:meta[^<>]{0,200}charset|\?xml[^<>]{0,80}encoding)\s*=\s*["']?\s*([\w-]+)""", re.I
)
LANGUAGE = re.compile(rb"""<html[^<>]{0,300}lang\s*=\s*["']?([a-z]{2})""", re.IGNORECASE)
HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
BEFORE_UNICODE = {
    "cp1250": "cs hr hu pl ro sk sl", "cp1251": "be bg mk ru uk", "cp1253": "el", "cp1254": "tr", "cp1255": "he",
    "cp1256": "ar fa", "cp1257": "et lt lv",
}  # fmt: skip
LIKELY = ["cp1251", "koi8_r", "cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1253", "cp1255", "cp1256", "cp874"]
WESTERN = "cp1252"


def decode(body: bytes, content_type: str) -> str:
    return body.decode(_encoding(body, content_type), errors="replace").replace("\0", "")


def _encoding(body: bytes, content_type: str) -> str:
    if evident := evident_encoding(body):
        return evident
    declared = _declared(body, content_type)
    if body.isascii():
        return next((name for name in declared if name.startswith("iso2022")), "ascii")
    # Text in another encoding is hardly ever valid UTF-8, whatever it claims to be.
    text = body.decode(errors="replace")
    if (damaged := text.count("\ufffd")) == 0 or len(text) - len(text.encode("ascii", "ignore")) > 3 * damaged:
        return "utf-8"
    is_latin = _looks_latin(body[:200_000].replace(b"\xa0", b" "))
    for name in sorted(declared, key=WESTERN.__eq__):  # servers declare Latin-1 by default, and mean nothing by it
        if (name != WESTERN or is_latin) and _fits(body, name):
            return name
    return (None if is_latin else _detected(body)) or _by_language(body)


def _declared(body: bytes, content_type: str) -> list[str]:
    in_page = DECLARED_IN_PAGE.search(body[:16_384])
    names = (http_content_type_encoding(content_type), in_page and resolve_encoding(in_page[1].decode()))
    return [name for name in names if name and not name.startswith("utf") and _fits(b"a", name)]


def _fits(body: bytes, encoding: str) -> bool:
    try:
        return body.decode(encoding, errors="replace").count("\ufffd") <= 1 + len(body) // 2000
    except (LookupError, UnicodeError):
        return False


def _looks_latin(start: bytes) -> bool:
    """An accent or two here and there. Shift JIS and Big5 have short runs of high bytes too, but many in a row."""
    runs = HIGH_BYTES.findall(start)
    return sum(map(len, runs)) <= 2.5 * len(runs) and not re.search(rb"(?:[\x81-\xfe][\x40-\xfe]){6}", start)


def _detected(body: bytes) -> str | None:
    from charset_normalizer import from_bytes

    words = b" ".join(re.findall(rb"[^<>\s]*[\x80-\xff][^<>\s]*", re.sub(rb"[^\x80-\xff]{80,}", b" ", body[:200_000])))
    guess = from_bytes(words, cp_isolation=LIKELY, preemptive_behaviour=False).best()
    return guess.encoding if guess else None


def _by_language(body: bytes) -> str:
    match = LANGUAGE.search(body[:4096])
    language = match[1].decode().lower() if match else ""
    return next((name for name, languages in BEFORE_UNICODE.items() if language in languages.split()), WESTERN)

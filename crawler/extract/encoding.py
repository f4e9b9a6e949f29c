"""The text of a page whose encoding is declared, wrongly declared, or not declared."""

import re

from w3lib.encoding import resolve_encoding

from searchsite.text.files import evident_encoding

DECLARED_IN_PAGE = re.compile(
    rb"""<(?:meta[^<>]{0,200}charset|\?xml[^<>]{0,80}encoding)\s*=\s*["']?\s*([\w-]+)""", re.I
)
DECLARED_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
LANGUAGE = re.compile(rb"""<html[^<>]{0,300}lang\s*=\s*["']?([a-z]{2})""", re.IGNORECASE)
HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
BEFORE_UNICODE = {
    "cp1250": "cs hr hu pl ro sk sl", "cp1251": "be bg mk ru uk", "cp1253": "el", "cp1254": "tr", "cp1255": "he",
    "cp1256": "ar fa", "cp1257": "et lt lv",
}  # fmt: skip
LIKELY = ["cp1251", "koi8_r", "cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1253", "cp1255", "cp1256", "cp874"]
WESTERN, CENTRAL, CYRILLIC = "cp1252", "cp1250", "cp1251"
CASE_SWAPPED = (CYRILLIC, "koi8_r")  # each reads as the other with capitals for small letters
LATIN = (WESTERN, CENTRAL, "iso8859_2", "cp1254", "cp1257")


def decode(body: bytes, content_type: str, encoding: str = "") -> str:
    return body.decode(encoding or encoding_of(body, content_type), errors="replace").replace("\0", "")


def encoding_of(body: bytes, content_type: str) -> str:
    if evident := evident_encoding(body):
        return evident
    if body.isascii():
        return _escaped(body, content_type) if b"\x1b" in body else "ascii"
    # Text in another encoding is hardly ever valid UTF-8, whatever it claims to be.
    text = body.decode(errors="replace")
    if (damaged := text.count("\ufffd")) == 0 or len(text) - len(text.encode("ascii", "ignore")) > 3 * damaged:
        return "utf-8"
    in_header, in_page = (name if name and _fits(body, name) else "" for name in _declared(body, content_type))
    # Servers declare Latin-1 by default, and mean nothing by it.
    if meant := [name for name in dict.fromkeys((in_header, in_page)) if name not in ("", WESTERN)]:
        return (len(meant) > 1 and _detected(body, meant)) or meant[0]
    usual = _by_language(body)
    if _looks_latin(body[:200_000].replace(b"\xa0", b" ")):
        return WESTERN if in_page or (in_header and usual not in LATIN) else usual
    if usual == CYRILLIC:
        return _detected(body, [CYRILLIC, "koi8_r", "cp866", "iso8859_5"]) or usual
    return usual if usual not in LATIN else _detected(body, LIKELY) or usual


def _escaped(body: bytes, content_type: str) -> str:
    """ISO 2022 has seven bits, and escapes to change between scripts."""
    declared = next((name for name in _declared(body, content_type) if name.startswith("iso2022")), "")
    return declared or ("iso2022_jp" if b"\x1b$B" in body else "ascii")


def _declared(body: bytes, content_type: str) -> list[str]:
    """By the header and by the page; empty for what cannot be so."""
    in_header = DECLARED_IN_HEADER.search(content_type)
    in_page = DECLARED_IN_PAGE.search(COMMENT.sub(b"", body[:16_384]))
    names = (in_header and resolve_encoding(in_header[1]), in_page and resolve_encoding(in_page[1].decode()))
    return [
        name.replace("-", "_") if name and not name.startswith("utf") and _fits(b"a", name) else "" for name in names
    ]


def _fits(body: bytes, encoding: str) -> bool:
    try:
        return body.decode(encoding, errors="replace").count("\ufffd") <= 1 + len(body) // 2000
    except (LookupError, UnicodeError):
        return False


def _looks_latin(start: bytes) -> bool:
    """An accent or two here and there. Shift JIS and Big5 have short runs of high bytes too, but many in a row."""
    runs = HIGH_BYTES.findall(start)
    return sum(map(len, runs)) <= 2.5 * len(runs) and not re.search(rb"(?:[\x81-\xfe][\x40-\xfe]){6}", start)


def _detected(body: bytes, among: list[str]) -> str | None:
    from charset_normalizer import from_bytes

    words = b" ".join(re.findall(rb"[^<>\s]*[\x80-\xff][^<>\s]*", re.sub(rb"[^\x80-\xff]{80,}", b" ", body[:200_000])))
    guess = from_bytes(words, cp_isolation=among, preemptive_behaviour=False).best()
    if guess and guess.encoding in CASE_SWAPPED and set(among) >= set(CASE_SWAPPED):
        capitalised = {
            name: sum(map(str.istitle, re.findall(r"\w\w+", words.decode(name, "replace")))) for name in CASE_SWAPPED
        }
        return max((guess.encoding, *CASE_SWAPPED), key=capitalised.__getitem__)
    return guess.encoding if guess else None


def _by_language(body: bytes) -> str:
    match = LANGUAGE.search(body[:4096])
    language = match[1].decode().lower() if match else ""
    usual = next((name for name, languages in BEFORE_UNICODE.items() if language in languages.split()), WESTERN)
    # The two differ in a few letters: Windows has some where ISO has controls, and signs where ISO has Polish ones.
    iso_letters = rb"[\xa1\xa6\xac\xb1\xb6\xbc]" if language == "pl" else rb"[\xb9\xbe]"
    if usual == CENTRAL and not re.search(rb"[\x80-\x9f]", body) and re.search(iso_letters, body):
        return "iso8859_2"
    return usual

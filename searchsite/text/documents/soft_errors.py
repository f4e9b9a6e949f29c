"""Soft errors: error pages with status 200, known by their titles, or as one answer under many URLs."""

import html
import re
from enum import Enum, auto
from typing import Any

from searchsite.text.analysis.similarity import SHORT_PAGE_RUNS, similarity, sketch_of
from searchsite.text.documents import Document
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of, readable

STAMP = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
MOST_STAMPS = 8  # more words with digits than this are what the page is about
SHORT_PAGE_WORDS, SHORT_CHALLENGE_WORDS = 60, 250
AS_GOOD_AS_THE_SAME = 0.8
TITLE_PARTS = re.compile(r"\s+[|—–·»«•-]+\s+|[:!.,]\s+|\s*::\s*")
MISSING = re.compile(
    r"(?:(?:error )?404(?: error)?(?: (?:page |file )?not found)?|(?:the |this |that )?(?:requested )?"
    r"(?:page|file|document) (?:was |is )?(?:not found|does ?n[o'’]t exist|(?:could not|cannot|can['’]t) be found)"
    r"|not found|no such page|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada"
    r"|страница не найдена)(?: \((?:404|not found)\))?",
)
BROKEN = re.compile(
    r"(?:50[0234] )?(?:service (?:temporarily )?unavailable|internal server error|bad gateway|gateway time-?out)"
    r"|(?:site |we are |we['’]re )?(?:is )?(?:down for|under) maintenance|(?:site )?temporarily unavailable"
    r"|error establishing a database connection|database error|error 50[0234]|50[0234] error"
    r"|401 unauthorized|403 forbidden|429 too many requests"
)
# The titles of bot checks.
CHALLENGE = re.compile(
    r"just a moment|one moment|attention required|checking your browser.*|checking if the site connection is secure"
    r"|(?:making sure|verify(?:ing)?(?: that)?) you(?: are|['’]re) (?:not a (?:ro)?bot|(?:a )?human)"
    r"|are you (?:a )?(?:robot|human)\??|(?:human|bot) verification|robot check|pardon our interruption"
)
HEADING = re.compile(r"<(?:title|h1)\b[^<>]*>(?:\s*<[^<>]*>){0,3}?([^<>]{4,200})<", re.IGNORECASE)
ABOUT_A_CHALLENGE = re.compile(r"browser|javascript|cookies|human|bots?\b|captcha|verif|^\W*$", re.IGNORECASE)


class SoftError(Enum):
    MISSING = auto()
    BROKEN = auto()
    ROBOT_CHECK = auto()


def signature_of(document: Document, url: str) -> dict[str, Any]:
    text = without_echoes(document.main_text(), url)
    unstamped, stamps = STAMP.subn("0", text)
    text = unstamped if stamps <= MOST_STAMPS else text
    return {"title": without_echoes(document.title, url), "sketch": list(sketch_of(text))}


def key_of(document: Document, url: str) -> int:
    """Equal for the same soft error. As with copies, short pages must also have the same title."""
    signature = signature_of(document, url)
    title = signature["title"] if len(signature["sketch"]) < SHORT_PAGE_RUNS else ""
    return stable_id(f"{title}\n{signature['sketch']}")


def without_echoes(text: str, url: str) -> str:
    """The text without the URL or the path that it was asked for by."""
    _, _, path, query = parts_of(url)
    for echo in (url, f"{path}?{query}", path, readable(path), path[1:], path.rpartition("/")[2]):
        if len(echo) > 1 and echo in text:
            text = re.sub(rf"(?<![\w/]){re.escape(echo)}(?![\w/])", "", text)
    return text


def matches(document: Document, url: str, signature: dict[str, Any]) -> bool:
    """Whether the page is what the site answered for a path that cannot exist."""
    if len(document.title) > len(signature["title"]) + 2 * len(url):
        return False
    if without_echoes(document.title, url) != signature["title"]:
        return False
    return similarity(signature_of(document, url)["sketch"], signature["sketch"]) >= AS_GOOD_AS_THE_SAME


def by_title(document: Document, url: str) -> SoftError | None:
    """The error that a short page's title names. A page about an error has more to say."""
    parts = _parts_of(document.title) + _parts_of(document.first_heading())
    parts = [part for part in parts if not (part.isdigit() and part in url)]  # /ticket/404
    if any(map(CHALLENGE.fullmatch, parts)) and ABOUT_A_CHALLENGE.search(text := document.main_text()):
        return SoftError.ROBOT_CHECK if len(text.split()) < SHORT_CHALLENGE_WORDS else None
    signs = {SoftError.MISSING: MISSING, SoftError.BROKEN: BROKEN}
    error = next((error for error, sign in signs.items() if any(map(sign.fullmatch, parts))), None)
    return error if error and len(document.main_text().split()) < SHORT_PAGE_WORDS else None


def names_a_robot_check(markup: str) -> bool:
    """For the start of an answer whose status is an error, and which is therefore never parsed."""
    headings = (" ".join(html.unescape(heading).split()) for heading in HEADING.findall(markup))
    return any(CHALLENGE.fullmatch(part) for heading in headings for part in _parts_of(heading))


def _parts_of(title: str) -> list[str]:
    return [part.strip(" .!…").lower() for part in TITLE_PARTS.split(title)]

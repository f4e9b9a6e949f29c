"""Error pages that come with status 200."""

import re
from enum import Enum, auto
from typing import Any

from searchsite.text.analysis.similarity import similarity
from searchsite.text.documents import Document
from searchsite.text.documents.soft_errors import signature_of, without_echoes


class SoftError(Enum):
    MISSING = auto()
    BROKEN = auto()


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
ABOUT_A_CHALLENGE = re.compile(r"browser|javascript|cookies|human|bots?\b|captcha|verif|^\W*$", re.IGNORECASE)


def matches(document: Document, url: str, signature: dict[str, Any]) -> bool:
    """Whether the page is what the site answered for a path that cannot exist."""
    if len(document.title) > len(signature["title"]) + 2 * len(url):
        return False
    if without_echoes(document.title, url) != signature["title"]:
        return False
    return similarity(signature_of(document, url)["sketch"], signature["sketch"]) >= AS_GOOD_AS_THE_SAME


def by_title(document: Document, url: str) -> SoftError | None:
    """The error that a short page's title names. A page about an error has more to say."""
    names = (document.title, document.first_heading())
    parts = [part.strip(" .!…").lower() for name in names for part in TITLE_PARTS.split(name)]
    parts = [part for part in parts if not (part.isdigit() and part in url)]  # /ticket/404
    if any(map(CHALLENGE.fullmatch, parts)) and ABOUT_A_CHALLENGE.search(text := document.main_text()):
        return SoftError.BROKEN if len(text.split()) < SHORT_CHALLENGE_WORDS else None
    signs = {SoftError.MISSING: MISSING, SoftError.BROKEN: BROKEN}
    error = next((error for error, sign in signs.items() if any(map(sign.fullmatch, parts))), None)
    return error if error and len(document.main_text().split()) < SHORT_PAGE_WORDS else None

"""Error pages that come with status 200."""

import re
from typing import Any

from searchsite.corpus.states import State
from searchsite.text.documents import Document
from searchsite.text.likeness import likeness, sketch_of
from searchsite.text.urls import parts_of, readable

SHORT_PAGE_WORDS = 60
AS_GOOD_AS_THE_SAME = 0.8
TITLE_PARTS = re.compile(r"\s+[|—–·-]+\s+|[:!.,]\s+")
MISSING = re.compile(
    r"(?:error )?404(?: error)?(?: (?:page |file )?not found)?|(?:the |this )?(?:page|file|document) (?:was |is )?"
    r"(?:not found|does ?n[o'’]t exist|could not be found)|not found|no such page|seite nicht gefunden"
    r"|page (?:introuvable|non trouvée)|página no encontrada|страница не найдена",
)
BROKEN = re.compile(
    r"(?:50[0234] )?(?:service (?:temporarily )?unavailable|internal server error|bad gateway|gateway time-?out)"
    r"|(?:site |we are |we['’]re )?(?:is )?(?:down for|under) maintenance|(?:site )?temporarily unavailable"
    r"|error establishing a database connection|database error"
)


def signature_of(document: Document, url: str) -> dict[str, Any]:
    """What a site's answer for a wrong path is known by, whichever path it repeats back."""
    path = parts_of(url).path
    title, text = document.title, document.main_text()
    for echo in (url, path, readable(path), path[1:], path.rpartition("/")[2]):
        if len(echo) > 1:
            pattern = re.compile(rf"(?<![\w/]){re.escape(echo)}(?![\w/])")
            title, text = pattern.sub("", title), pattern.sub("", text)
    return {"title": title, "sketch": list(sketch_of(text))}


def matches(document: Document, url: str, signature: dict[str, Any]) -> bool:
    if len(document.title) > len(signature["title"]) + 2 * len(url):
        return False
    own = signature_of(document, url)
    return own["title"] == signature["title"] and likeness(own["sketch"], signature["sketch"]) >= AS_GOOD_AS_THE_SAME


def confessed(document: Document, url: str) -> State | None:
    """The state of a short page whose title says that it is an error. A page about an error has more to say."""
    names = (document.title, document.first_heading())
    parts = [part.strip(" .!").lower() for name in names for part in TITLE_PARTS.split(name)]
    parts = [part for part in parts if not (part.isdigit() and part in url)]  # /ticket/404
    signs = {State.GONE: MISSING, State.FAILED: BROKEN}
    state = next((state for state, sign in signs.items() if any(map(sign.fullmatch, parts))), None)
    return state if state and len(document.main_text().split()) < SHORT_PAGE_WORDS else None

"""Recognising one soft error (an error page with status 200) under many URLs, whichever path, time or id it shows."""

import re
from typing import Any

from searchsite.text.analysis.similarity import SHORT_PAGE_RUNS, sketch_of
from searchsite.text.documents import Document
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of, readable

STAMP = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
MOST_STAMPS = 8  # more words with digits than this are what the page is about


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

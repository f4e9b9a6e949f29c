"""Whether a link leads to a news article, judged by its URL and its text."""

import re

from searchsite.text.analysis.languages import stems_in
from searchsite.text.analysis.tokens import words_of
from searchsite.text.urls import parts_of, readable

DATED = re.compile(r"/(?:19|20)\d\d[/-]\d\d?[/-].*\w")
NUMBERED = re.compile(r"\d{4,}")
LIST_PATH = re.compile(
    r"/(?:tags?|topics?|categor(?:y|ies)|authors?|search|page)(?:/[^/]*)?(?:/page/\d+|/\d{1,3})?/?$"
    r"|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$|/archives?/?$",
    re.IGNORECASE,
)
PAGE_NUMBER = re.compile(r"(?:^|&)page=\d+", re.IGNORECASE)
SERVICE_PATH = re.compile(
    r"^(?:/[\w-]+)?/(?:about|contact|imprint|impressum|privacy|terms|cookies?|log-?in|sign-?(?:in|up)|register"
    r"|subscribe|newsletters?|advertise|careers|jobs|faq|help|masthead)(?:[-_](?:us|policy|of-\w+))?(?:\.\w+)?/?$",
    re.IGNORECASE,
)


def is_never_an_article(url: str) -> bool:
    """Front, tag, archive and "about" pages."""
    _, _, path, query = parts_of(url)
    is_front = not query and "#" not in url and path in ("/", "/index.html", "/index.php")
    is_a_list = _is_paged(path, query) if query else LIST_PATH.search(path)
    return bool(is_front or is_a_list or SERVICE_PATH.search(path))


def _is_paged(path: str, query: str) -> bool:
    """A later page of a list. A long article has page numbers too, but beside its own id, date or slug."""
    others, is_numbered = PAGE_NUMBER.subn("", query)
    names_an_article = re.search(r"\d", others) or DATED.search(path) or NUMBERED.search(path) or _has_a_slug(path)
    return bool(is_numbered and (LIST_PATH.search(path) or not names_an_article))


def _has_a_slug(path: str) -> bool:
    return len(re.findall(r"[^\W\d_]+", path.rstrip("/").rpartition("/")[2])) >= 3


def article_odds(url: str, text: str) -> float:
    """From 0 for a page that is surely none, to 1."""
    _, _, path, query = parts_of(url)
    if is_never_an_article(url):
        return 0.0 if SERVICE_PATH.search(path) else 0.1
    signs = (
        0.3 * bool(DATED.search(path)),
        0.15 * bool(NUMBERED.search(path + query)),
        0.15 * _has_a_slug(path),
        0.2 * (len(text.split()) >= 4),
    )
    return 0.2 + sum(signs)


def topic_share(url: str, text: str, topic: str) -> float:
    """How many of the topic's words the link has, from 0 to 1."""
    stems = stems_in("en")
    wanted = {stems[word] for word in words_of(topic)}
    found = {stem for word in words_of(f"{text} {readable(url)}") for stem in stems[word].split()}
    return len(wanted & found) / len(wanted) if wanted else 0.0

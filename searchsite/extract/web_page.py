"""All the parsing of one HTML response, as one call that a reader process can make."""

import re
from datetime import UTC, datetime
from typing import Any

from searchsite.extract.encoding import decode_page
from searchsite.extract.html.page import HtmlPage, read_html
from searchsite.extract.news.article import read_article
from searchsite.text.documents import Document

SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|input|link|meta)\b)([a-z][\w:-]*+)([^<>]*+)(?<=/)>")


def read_web_page(
    body: bytes, content_type: str, url: str, *, as_news: bool, listed_at: datetime | None = None, **options: Any
) -> tuple[HtmlPage, Document | None]:
    """The page, and with `as_news` the article that it holds, if any. `options` are those of `read_html`."""
    now = datetime.now(UTC)
    encoding, html = decode_page(body, content_type, url)
    if "xml" in content_type:  # XML may close any element in its opening tag. To an HTML parser, <script/> never ends.
        html = SELF_CLOSED.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", html)
    page = read_html(html, url, now, encoding=encoding, **options)
    return page, read_article(page, html, url, listed_at, now, bool(options.get("content"))) if as_news else None

"""All the parsing of one HTML response, as one call that a reader process can make."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from searchsite.extract.encoding import decode_page
from searchsite.extract.html.page import HtmlPage, read_html
from searchsite.extract.html.xhtml import as_html
from searchsite.extract.news.article import read_article
from searchsite.text.documents import Document


@dataclass
class WebPage:
    url: str
    body: bytes
    content_type: str = ""
    language: str = ""
    link_headers: Sequence[str] = ()
    is_rendered: bool = False
    content: str = ""
    ignore: str = ""

    def read(self, as_news: bool, listed_at: datetime | None) -> tuple[HtmlPage, Document | None]:
        """The page, and with `as_news` the article that it holds, if any."""
        now = datetime.now(UTC)
        encoding, html = decode_page(self.body, self.content_type, self.url)
        html = as_html(html) if "xml" in self.content_type else html
        page = read_html(
            html, self.url, now, self.language, encoding=encoding, link_headers=self.link_headers,
            content=self.content, ignore=self.ignore, routes=self.is_rendered,
        )  # fmt: skip
        if not as_news:
            return page, None
        return page, read_article(page, html, self.url, listed_at, now, is_selected=bool(self.content))

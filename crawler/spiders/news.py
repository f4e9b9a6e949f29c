from crawler.spiders import dictionary
from searchsite.corpus.models import Site
from searchsite.corpus.states import SiteKind


class NewsSpider(dictionary.DictionarySpider):
    """A focused crawl. A site of this kind has its likeliest articles fetched first, and only articles indexed."""

    name = "news"
    accepted = (*dictionary.DictionarySpider.accepted, "topic")
    kind = SiteKind.NEWS

    def known_sites(self) -> list[Site]:
        return [site for site in super().known_sites() if site.kind == SiteKind.NEWS]

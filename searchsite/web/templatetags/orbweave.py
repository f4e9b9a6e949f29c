from collections.abc import Iterable
from urllib.parse import quote

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from searchsite.search.fields import LANGUAGES
from searchsite.search.results.listing import Result
from searchsite.text.urls import keys, readable
from searchsite.web.dashboard.option_labels import with_labels

LABELS_SHOWN = 5
FILE_LABELS = {"code": "Code", "wiki": "Wiki", "ticket": "Ticket", "pull": "Pull request"}
FILE_LABELS |= {"pdf": "PDF", "document": "Document", "sheet": "Spreadsheet", "slides": "Slides", "image": "Image"}
SCORE_LABELS = {
    "passage": "best passage",
    "sentence": "best sentence",
    "meaning": "nearness in meaning",
    "chosen": "chosen by others",
    "other_release": "only in another version",
}

register = template.Library()
register.filter(readable)
register.filter(with_labels)


@register.filter
def marked(text: str, spans: Iterable[tuple[int, int]]) -> SafeString:
    """The text, escaped, with <mark> around each span."""
    pieces, position = [], 0
    for start, end in spans or ():
        pieces.append(f"{escape(text[position:start])}<mark>{escape(text[start:end])}</mark>")
        position = end
    return mark_safe("".join(pieces) + escape(text[position:]))


@register.filter
def shown_url(url: str) -> str:
    if key := keys.key_in(url):
        return readable(key).split("/", 3)[3]
    return readable(url).split("://", 1)[-1] or url


@register.filter
def place(result: Result) -> str:
    """Where it comes from. A web page's address says that already."""
    return f"{result.source} › " * keys.is_key(result.address) + shown_url(result.url)


@register.filter
def labels(result: Result) -> list[str]:
    """A web page's tags are mostly written for search engines."""
    states = [value for name in ("state", "status") for value in result.fields.get(name, ())]
    return [*states, *result.tags][:LABELS_SHOWN] if keys.is_key(result.address) else []


@register.filter
def host(url: str) -> str:
    return url.split("/")[2]


@register.filter
def place_in_reader(result: Result) -> str:
    """The end of a link to the reader, which opens at the snippet's block, or else looks in its section first."""
    if result.block:
        return f"&block={result.block}#match"
    fragment = result.link.partition("#")[2]
    return f"&at={quote(fragment, safe='%')}#match" if fragment else "#match"


@register.filter
def file_label(kind: str) -> str:
    """Empty for the kinds that a browser opens as a page."""
    return FILE_LABELS.get(kind, "")


@register.filter
def score_label(name: str) -> str:
    return SCORE_LABELS.get(name) or spaced(name)


@register.filter
def language_label(locale: str) -> str:
    """Portuguese (BR), for pt-br."""
    language, _, region = locale.partition("-")
    return LANGUAGES.get(language, language) + (region and f" ({region.upper()})")


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")

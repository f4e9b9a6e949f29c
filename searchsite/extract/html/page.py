"""An HTML page, parsed once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Final

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from searchsite.extract import UnreadableError
from searchsite.extract.html.account import account_menus
from searchsite.extract.html.blocks import Walk
from searchsite.extract.html.formulas import write_out_tex
from searchsite.extract.html.head import TAG_NAMES, VERSION_NAMES, Head, canonicals_in, translations_of
from searchsite.extract.html.main_text import walk_of
from searchsite.extract.html.nesting import MAX_NESTING, is_too_deep
from searchsite.extract.html.tabs import label_panels
from searchsite.extract.html.templates import expand_templates
from searchsite.text.analysis.dates import parse_date
from searchsite.text.analysis.languages import language_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import FEED, MAX_LINKS, MAX_TITLE_LENGTH, RELATED, Document, Mention, as_mention
from searchsite.text.urls import names_anchor, resolve, with_query_in

MAX_DESCRIPTION_LENGTH: Final = 1000
MAX_KEYWORDS: Final = 100
MAX_IMAGES: Final = 1000
MAX_FRAGMENT_LENGTH: Final = 300
MAX_FEEDS: Final = 10
LONGEST_PLACEHOLDER, LONGEST_SHELL = 150, 300
# Most pages have neither, which a search of their source shows faster than one of their tree.
TABS: Final = re.compile("tab(?:panel|bed-block|-pane)")
MATHS: Final = re.compile(r"at(?:(?<=[mM]at)h(?:[\"' />-]|[jJ]ax)|e[xX]\b)")  # math, MathJax, KaTeX, arithmatex
MOUNT: Final = re.compile(r"(?:\w+[-_]|_+)?(?:app|root)|app-\w+|_+(?:next|nuxt|gatsby)|swagger-ui|redoc[\w-]*|rapi-doc")
PLACEHOLDER: Final = re.compile(
    r"^(?:loading(?: \w+)?|please wait|\W)*$|(?:enable|requires?|needs?|without|turn on) javascript", re.IGNORECASE
)


@dataclass
class HtmlPage:
    document: Document
    head: Head
    related: dict[str, str]  # frames and feeds
    refresh: str = ""  # where a meta refresh leads
    needs_javascript: bool = False


def read_html(
    html: str, url: str, now: datetime, language: str = "", *, encoding: str = "utf-8",
    link_headers: Sequence[str] = (), content: str = "", ignore: str = "", routes: bool = False,
) -> HtmlPage:  # fmt: skip
    """`language` is the Content-Language header, and `encoding` the one that the page came in.

    `content` and `ignore` are a site's CSS selectors for its main text, and for what to leave out.
    With `routes`, a link to #/guide leads to a page of its own.
    """
    if is_too_deep(html):
        raise UnreadableError(f"its elements nest more than {MAX_NESTING:,} deep")
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    assert tree.root is not None
    head = Head(tree)
    if "<template" in html:
        expand_templates(tree)
    if TABS.search(html):
        label_panels(tree)
    if MATHS.search(html):
        write_out_tex(tree)
    walk = walk_of(tree, head, content, ignore, account_menus(tree, html))
    base = resolve(url, head.base)[0] or url
    keywords, tags = head.listed("keywords"), head.listed(*TAG_NAMES)
    document = Document(
        title=head.title[:MAX_TITLE_LENGTH],
        blocks=walk.blocks,
        layout=walk.layout,
        quotable=walk.quotable,
        description=head.first("description", "og:description")[:MAX_DESCRIPTION_LENGTH],
        keywords=list(dict.fromkeys([*keywords, *tags]))[:MAX_KEYWORDS],
        tags=(tags or keywords)[:MAX_KEYWORDS],
        version=next(iter(head.listed(*VERSION_NAMES)), ""),
        anchors=_anchors(tree),
        author=head.author[:MAX_TITLE_LENGTH],
        published=next(filter(None, map(partial(parse_date, now=now), head.declared_dates())), None),
    )
    declared = tree.root.attributes.get("lang") or tree.root.attributes.get("xml:lang")
    document.lang = language_of(document, declared or head.first("content-language") or language)
    if not encoding.startswith(("utf", "ascii")):
        walk.links = [link._replace(href=with_query_in(link.href, encoding)) for link in walk.links]
    _add_links(document, walk, url, base, routes)
    for source, alt in walk.images[:MAX_IMAGES]:
        if source and (image := resolve(base, source)[0]):
            document.images[image] = document.images.get(image) or alt

    canonicals = {resolve(base, href)[0] for href in head.canonicals}
    canonicals.update(resolve(url, href)[0] for href in canonicals_in(link_headers))
    if len(canonicals) == 1 and url not in canonicals:  # two that differ say nothing
        document.canonical = canonicals.pop() or ""
    document.translations = translations_of(head, link_headers, base, url)
    onward = [*walk.frames[:MAX_IMAGES], head.refresh.link] if head.refresh.link else walk.frames[:MAX_IMAGES]
    related = {
        target: kind
        for kind, hrefs in ((RELATED, onward), (FEED, head.feeds[:MAX_FEEDS]))
        for href in hrefs
        if (target := resolve(base, href)[0]) and target != url
    }
    is_a_shell = head.has_scripts and _is_a_shell(tree, document.main_text())
    return HtmlPage(document, head, related, head.refresh.target(base, url), is_a_shell)


def _is_a_shell(tree: LexborHTMLParser, text: str) -> bool:
    """Whether it only shows a placeholder, or has an empty element for a script to fill."""
    if len(text) >= LONGEST_SHELL or tree.css_first("frameset") is not None:
        return False
    if len(text) < LONGEST_PLACEHOLDER and PLACEHOLDER.search(text):
        return True
    mounts = [node for node in tree.css("body *") if MOUNT.fullmatch(node.id or "") or MOUNT.fullmatch(node.tag or "")]
    return any(PLACEHOLDER.search(node.text(strip=True)) for node in islice(mounts, 5))


def _anchors(tree: LexborHTMLParser) -> list[str]:
    named = tree.css("[id], a[name]")
    names = [node.id for node in named] + [node.attributes.get("name") for node in named if node.tag == "a"]
    return [name for name in dict.fromkeys(names) if name]


def _add_links(document: Document, walk: Walk, url: str, base: str, routes: bool) -> None:
    anchors = frozenset(document.anchors)
    mentions: dict[str, dict[tuple[str, str], Mention]] = {}
    followed = set()
    own_sections = {f"#{anchor}" for anchor in anchors} if base == url and not routes else set()
    for href, text, block, nofollow in walk.links:
        if href in own_sections:  # a manual's page links to its own sections more than to anything else
            continue
        target, fragment = resolve(base, href, routes=routes)
        if target is None or (target == url and names_anchor(fragment, anchors)):
            continue
        fragment = fragment and clean(fragment[:MAX_FRAGMENT_LENGTH])
        mentions.setdefault(target, {}).setdefault((fragment, text), as_mention((fragment, text, block)))
        if not nofollow:
            followed.add(target)
        if len(mentions) > MAX_LINKS:
            raise UnreadableError(f"it links to more than {MAX_LINKS:,} URLs")
    document.links = {target: list(found.values()) for target, found in mentions.items()}
    document.nofollow = mentions.keys() - followed

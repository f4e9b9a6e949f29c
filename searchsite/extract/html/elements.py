"""What each HTML element means for the text."""

from searchsite.extract.html import inline
from searchsite.text.documents import HEADINGS

KINDS = {**{tag: tag for tag in HEADINGS}, "li": "item", "dt": "term", "pre": "code", "td": "cell", "th": "cell"}
KINDS |= {"dd": "text", "blockquote": "text", "summary": "text"}
BLOCKS = frozenset(KINDS) | frozenset(
    "address article aside body button caption center details dialog div dl fieldset figcaption figure footer form"
    " frameset header hgroup hr legend main menu nav noscript ol option p section select table tbody"
    " textarea tfoot thead tr ul text foreignObject".split()
)
UNSEEN = frozenset(
    "-comment script style template head title object audio video canvas rt rp datalist noembed noframes"
    " desc defs metadata symbol".split()
)
EMPTY = frozenset(("area", "br", "img", "iframe", "frame", "input"))
LANDMARKS = frozenset("article aside blockquote dialog figure footer header main nav noscript".split())
CONTAINERS = frozenset("article aside body div footer form header main nav ol section table ul".split())
PLAIN = frozenset(("div", "p", "tbody", "dl", "button", "option"))  # they change nothing but by their attributes
READ_IN_MENUS = HEADINGS | {"noscript", "pre"}  # of other boilerplate, only the words and the links matter
SUBHEADINGS = HEADINGS - {"h1"}
VERBATIM = frozenset(("code", "term"))  # highlighters cut their words into spans
CLASSED = frozenset(("span", "i", "small"))  # the plain inline elements whose classes are worth reading
SPECIAL = BLOCKS | UNSEEN | EMPTY | inline.TAGS | {"a"}

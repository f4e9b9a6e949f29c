"""The language that a URL names, as translated sites do: /de/, /pt-BR/, fr.example.org, page.da.html, ?lang=sv."""

import re
from collections.abc import Container

from searchsite.text.analysis.languages import declared_language
from searchsite.text.urls import parts_of

# Those that sites are translated into.
LANGUAGE_CODES = frozenset(
    "af ar az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl he hi hr hu hy id ig is it ja ka"
    " kk km kn ko ky lb lt lv mk ml mn mr ms my ne nl no pa pl pt ro ru sk sl sq sr sv sw ta te tg th tk tr tt ug uk"
    " ur uz vi zh".split()
)
LOCALE = re.compile(r"(?:^|[/.]|\b(?:lang|language|locale|hl)=)([a-z]{2}(?:[-_][a-z]{2,4})?)(?=[/.&]|$)", re.IGNORECASE)


def language_named_by(url: str, languages: Container[str]) -> str:
    """Empty if it names none of these."""
    parts = parts_of(url)
    subdomain = parts.hostname.partition(".")[0]
    named = (declared_language(tag) for place in (parts.query, parts.path, subdomain) for tag in LOCALE.findall(place))
    return next((language for language in named if language in languages), "")

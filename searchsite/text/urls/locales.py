"""The language that a URL names, as translated sites do: /de/, /pt-BR/, fr.example.org, page.da.html, ?lang=sv."""

import re
from collections.abc import Container

from django.conf.locale import LANG_INFO

from searchsite.text.analysis.languages import declared_language
from searchsite.text.urls import parts_of

LANGUAGES = {code.partition("-")[0]: str(info["name"]) for code, info in reversed(LANG_INFO.items()) if "name" in info}
LANGUAGES["zh"] = "Chinese"
LOCALE = re.compile(r"(?:^|[/.]|\b(?:lang|language|locale|hl)=)([a-z]{2}(?:[-_][a-z]{2,4})?)(?=[/.&]|$)", re.IGNORECASE)


def language_named_by(url: str, languages: Container[str]) -> str:
    """Empty if it names none of these."""
    parts = parts_of(url)
    subdomain = parts.hostname.partition(".")[0]
    named = (declared_language(tag) for place in (parts.query, parts.path, subdomain) for tag in LOCALE.findall(place))
    return next((language for language in named if language in languages), "")

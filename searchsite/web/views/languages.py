from django.http import HttpRequest
from django.utils.translation.trans_real import parse_accept_lang_header

from searchsite.text.analysis.languages import declared_language


def languages_of(request: HttpRequest) -> list[str]:
    """Those that the visitor's browser asks for, the most wanted first: pt-br, and then pt."""
    asked = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    tags = [tag for tag, wanted in asked if wanted and declared_language(tag)]
    return list(dict.fromkeys(each for tag in tags for each in (tag, declared_language(tag))))

from django.http import HttpRequest
from django.utils.translation.trans_real import parse_accept_lang_header

from searchsite.text.analysis.languages import declared_language


def languages_of(request: HttpRequest) -> list[str]:
    """Those that the visitor's browser asks for, the most wanted first."""
    asked = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    return list(dict.fromkeys(code for tag, wanted in asked if wanted and (code := declared_language(tag))))

"""`Authorization: Bearer TOKEN` stands for the token's user, on the routes that only read."""

import re
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.functional import SimpleLazyObject

from searchsite.accounts import tokens
from searchsite.web.middleware import Handler
from searchsite.web.middleware.body_limits import WITH_A_TOKEN
from searchsite.web.refusals import unauthorized

# A route that is not listed is closed to tokens.
READING_ROUTES = re.compile(
    r"/(|search|lookups/progress|similar|read|files/.*|words/.*|news|news/feed|help|api/.*|metrics|mcp|embed\.js"
    r"|opensearch\.xml|robots\.txt|favicon\.ico|logo)",
    re.DOTALL,
)
ROUTES_TO_POST_TO = ("/api/lookups", "/mcp")


def takes_a_sites_token(request: HttpRequest) -> bool:
    """That is a token of another kind, which the view checks."""
    return request.path_info.startswith((*WITH_A_TOKEN, "/api/takedowns", "/api/recrawl"))


def has_token(request: HttpRequest) -> bool:
    scheme = request.headers.get("Authorization", "").partition(" ")[0]
    return scheme.lower() == "bearer" and not takes_a_sites_token(request)


class BearerTokens:
    """A token overrides the session. The user is lazy, so that `ServiceUnavailable` sees a database that is away."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not has_token(request):
            return self.get_response(request)
        secret = request.headers["Authorization"].partition(" ")[2].strip()
        request.user = SimpleLazyObject(lambda: tokens.authenticate(secret) or AnonymousUser())  # type: ignore[assignment]
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not has_token(request):
            return None
        if not request.user.is_authenticated:
            return unauthorized("The token is wrong or revoked, or its account is not active.")
        is_reading = request.method in ("GET", "HEAD", "OPTIONS") and READING_ROUTES.fullmatch(request.path_info)
        if is_reading or request.path_info in ROUTES_TO_POST_TO:
            return None
        return JsonResponse({"detail": "A token can only search and read. Sign in for this."}, status=403)

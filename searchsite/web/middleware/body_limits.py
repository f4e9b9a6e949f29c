"""How large a request's body may be."""

from contextlib import suppress

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse

from searchsite.accounts.history_import import MAX_HISTORY_BYTES
from searchsite.crawls.models import PushToken
from searchsite.sources.documents import MAX_BYTES
from searchsite.sources.owners.site_file import MAX_FILE_BYTES
from searchsite.web import refusals
from searchsite.web.middleware import Handler, middleware

HISTORY_IMPORT = "/history/import"
WITH_A_TOKEN = {"/api/sites/push": MAX_FILE_BYTES, "/api/sources/": MAX_BYTES}  # by a path's start
DEFAULT = 2560 * 1024  # Django's own limit for a form
ROOM_FOR_THE_FORM = 5 * 1024 * 1024


def limit_for(path: str, authorization: str, size: int) -> int:
    """The database is asked for a push's token only if `size` makes that matter."""
    if path == HISTORY_IMPORT:
        return MAX_HISTORY_BYTES + ROOM_FOR_THE_FORM
    if size > DEFAULT and (larger := next((WITH_A_TOKEN[each] for each in WITH_A_TOKEN if path.startswith(each)), 0)):
        with suppress(DatabaseError):
            digest = PushToken.digest_of(authorization.partition(" ")[2])
            if PushToken.objects.filter(digest=digest, revoked=False).exists():
                return larger
    return DEFAULT


@middleware
def limit_body(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """Refuses by `Content-Length`, before anything reads the body."""
    length = request.META.get("CONTENT_LENGTH") or ""
    size = int(length) if str(length).isdecimal() else 0
    limit = limit_for(request.path_info, request.headers.get("Authorization", ""), size)
    if size <= limit:
        return get_response(request)
    is_a_push_without_a_token = request.path_info.startswith(tuple(WITH_A_TOKEN)) and limit == DEFAULT
    return refusals.wrong_push_token() if is_a_push_without_a_token else refusals.too_large(request, limit)

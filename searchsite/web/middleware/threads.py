"""How a web process's threads are shared out."""

import threading

from django.http import HttpRequest, HttpResponse

from searchsite.web import refusals
from searchsite.web.middleware import Handler, middleware

THREADS = 16
NEVER_WAITS, SIGN_ON = "/search/clicks", "/accounts/oidc/"
HAS_ITS_OWN_THREAD_LIMIT = "/mcp"
SECONDS_TO_WAIT_FOR_A_THREAD = 0.5

_for_forms = threading.Semaphore(THREADS // 2)


@middleware
def reserve_threads_for_searches(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """A form may wait for the corpus's writer, so forms get half of the threads at most."""
    writes = request.method == "POST" or request.path_info.startswith(SIGN_ON)
    if not writes or request.path_info in (NEVER_WAITS, HAS_ITS_OWN_THREAD_LIMIT):
        return get_response(request)
    if not _for_forms.acquire(timeout=SECONDS_TO_WAIT_FOR_A_THREAD):
        return refusals.unavailable(request)
    try:
        return get_response(request)
    finally:
        _for_forms.release()

"""How a web process's threads are shared out."""

import threading

from django.http import HttpRequest, HttpResponse

from searchsite.web import refusals
from searchsite.web.middleware import Handler, middleware

THREADS = 16
FORMS_THAT_NEVER_WAIT = ("/accounts/login/", "/accounts/logout/", "/lookups", "/api/lookups", "/search/clicks")
HAS_ITS_OWN_THREAD_LIMIT = "/mcp"
SECONDS_TO_WAIT_FOR_A_THREAD = 0.5

_for_forms = threading.Semaphore(THREADS // 2)


@middleware
def reserve_threads_for_searches(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """A form may wait for the corpus's writer, so forms get half of the threads at most."""
    if request.method != "POST" or request.path_info in (*FORMS_THAT_NEVER_WAIT, HAS_ITS_OWN_THREAD_LIMIT):
        return get_response(request)
    if not _for_forms.acquire(timeout=SECONDS_TO_WAIT_FOR_A_THREAD):
        return refusals.unavailable(request)
    try:
        return get_response(request)
    finally:
        _for_forms.release()

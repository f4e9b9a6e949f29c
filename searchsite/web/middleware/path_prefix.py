"""Serving under the path of ORBWEAVE_PUBLIC_URL. Django's FORCE_SCRIPT_NAME puts it into every link."""

from django.http import HttpRequest, HttpResponse

from searchsite.config import config
from searchsite.web.middleware import Handler, middleware


def without_prefix(path: str) -> str:
    """A proxy may pass the prefix on, or may have removed it."""
    prefix = config().path_prefix
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


@middleware
def under_path_prefix(get_response: Handler, request: HttpRequest) -> HttpResponse:
    if not (prefix := config().path_prefix):
        return get_response(request)
    # Under /search, and behind a proxy that removes that, /search?q= is the results page.
    is_home = request.path_info == prefix and "q" not in request.GET
    request.path_info = "/" if is_home else without_prefix(request.path_info)
    request.path = prefix + request.path_info
    response = get_response(request)
    for cookie in response.cookies.values():  # Django has no setting for the path of the messages' cookie
        cookie["path"] = prefix
    return response

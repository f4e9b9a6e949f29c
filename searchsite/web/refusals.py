"""Requests that no view answers. Under /api/ and /mcp the answer is JSON with a `detail`, like the API's own."""

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith(("/api/", "/mcp"))


def unauthorized(detail: str) -> HttpResponse:
    return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})


def wrong_push_token(*_: object) -> HttpResponse:
    return unauthorized("The token is missing, wrong or revoked. Whoever runs Orbweave makes one on the site's page.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_api(request):
        return JsonResponse({"detail": "There is no such route. /api/docs lists them."}, status=404)
    return render(request, "404.html", status=404)


def wrong_method(request: HttpRequest, allowed: str) -> HttpResponse:
    """A person gets here by opening a form's address, from the browser's history or after signing in."""
    if _is_api(request):
        detail = f"This route takes {allowed}, not {request.method}."
        return JsonResponse({"detail": detail}, status=405, headers={"Allow": allowed})
    context = {"title": "Nothing was changed", "text": "Go back to the page, reload it, and press its button again."}
    response = render(request, "web/message.html", context, status=405)
    response["Allow"] = allowed
    return response


def unavailable(request: HttpRequest) -> HttpResponse:
    """The page is rendered without the request, since its user and preferences are in the database."""
    headers, text = {"Retry-After": "10"}, f"The database or the index is busy or away. {_outcome_of(request)}"
    if _is_api(request):
        return JsonResponse({"detail": text}, status=503, headers=headers)
    return HttpResponse(render_to_string("503.html", {"text": text}), status=503, headers=headers)


def _outcome_of(request: HttpRequest) -> str:
    if request.method in ("GET", "HEAD"):
        return "Try again in a moment."
    if getattr(request, "has_written", False):
        return "Your change may be unfinished. Check it in a moment, and make it again if need be."
    if request.path == reverse("sign-out"):
        return "Nothing was changed: you are still signed in. Try again in a moment."
    return "Nothing was changed. Try again in a moment."


def too_large(request: HttpRequest, limit: int) -> HttpResponse:
    detail = f"The request is too large: this address takes {limit / 2**20:g} MB at most."
    if _is_api(request):
        return JsonResponse({"detail": detail}, status=413)
    return render(request, "web/message.html", {"title": "Nothing was changed", "text": detail}, status=413)


def wrong_host(request: HttpRequest) -> HttpResponse:
    return _plain_400(
        request,
        "Orbweave does not answer to this host name. Whoever runs it can give the name in ORBWEAVE_PUBLIC_URL "
        "or ORBWEAVE_ALLOWED_HOSTS, and must have any proxy pass on the Host header.",
    )


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    fault = "too large" if isinstance(exception, RequestDataTooBig) else "malformed"
    return _plain_400(request, f"The request is {fault}.")


def _plain_400(request: HttpRequest, detail: str) -> HttpResponse:
    """Under a wrong name, the styles and every link of a page would be refused too."""
    if _is_api(request):
        return JsonResponse({"detail": detail}, status=400)
    return HttpResponse(detail + "\n", "text/plain", status=400)

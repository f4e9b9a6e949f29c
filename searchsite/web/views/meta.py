"""What the site says about itself, to people and to programs."""

import logging
from pathlib import Path
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.templatetags.static import static

from searchsite.config import LOGO_TYPES, config
from searchsite.corpus.writing import changes
from searchsite.search import engine, fields
from searchsite.startup import as_fault
from searchsite.web.api import api
from searchsite.web.server import sample
from searchsite.web.templatetags.branding import logo_url

logger = logging.getLogger(__name__)


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        changes.head()
        engine.index_size()
    except Exception as error:
        if not as_fault(error):
            raise
        return HttpResponse("The database or the index is away.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")


@login_not_required
def robots(request: HttpRequest) -> HttpResponse:
    """Another engine's crawler would start lookups with its searches."""
    return HttpResponse(f"User-agent: *\nAllow: /$\nAllow: {sample.PREFIX}\nDisallow: /\n", "text/plain")


@login_not_required
def opensearch(request: HttpRequest) -> HttpResponse:
    context = {"origin": request.build_absolute_uri("/").rstrip("/")}
    return render(request, "web/opensearch.xml", context, "application/opensearchdescription+xml")


@login_not_required
def icon(request: HttpRequest) -> HttpResponse:
    """Browsers ask for this on what names no icon: the admin, feeds and the API's answers."""
    return redirect(logo_url())


@login_not_required
def logo(request: HttpRequest) -> HttpResponse:
    if not config().logo:
        return redirect(static("web/icon.svg"))
    file = Path(config().logo).expanduser()
    try:
        image = file.read_bytes()
    except OSError as error:
        logger.warning("ORBWEAVE_LOGO: cannot read %s: %s", file, error.strerror)
        return redirect(static("web/icon.svg"))
    # An SVG file's own styles must work, and its scripts must not.
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    headers = {"Content-Security-Policy": policy, "Cache-Control": "max-age=300"}
    return HttpResponse(image, LOGO_TYPES[file.suffix.lower()], headers=headers)


def help_page(request: HttpRequest) -> HttpResponse:
    return render(request, "web/help.html", {"filters": fields.filters()})


def api_docs(request: HttpRequest) -> HttpResponse:
    """The OpenAPI document as a page. The usual viewers need a CDN or a looser Content-Security-Policy."""
    schema: dict[str, Any] = api.get_openapi_schema()
    operations = [
        {
            "method": method.upper(),
            "path": path,
            "description": operation.get("description", ""),
            "parameters": [each | {"type": _type_of(each["schema"])} for each in operation.get("parameters", ())],
            "answer": _answer_of(operation),
        }
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]
    shapes = {
        name: [(field, _type_of(facts), facts.get("description", "")) for field, facts in shape["properties"].items()]
        for name, shape in schema["components"]["schemas"].items()
    }
    return render(request, "web/api.html", {"operations": operations, "shapes": shapes})


def _answer_of(operation: dict[str, Any]) -> str:
    content = next(iter(operation["responses"].values())).get("content")
    return _type_of(content["application/json"]["schema"]) if content else ""


def _type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "enum" in schema or "anyOf" in schema:
        return " | ".join(schema.get("enum") or map(_type_of, schema["anyOf"]))
    return f"list of {_type_of(schema['items'])}" if "items" in schema else str(schema.get("type", "any"))

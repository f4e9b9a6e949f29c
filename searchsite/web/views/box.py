"""The search box for other sites: its script, and the dashboard's page of snippets."""

import json
import re
from functools import cache
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

from searchsite.config import config
from searchsite.corpus.access.visibility import sources
from searchsite.corpus.viewers import STRANGER
from searchsite.text.urls import parts_of
from searchsite.web.dashboard.staff import for_viewers_of_sites
from searchsite.web.middleware.cors import is_allowed_origin
from searchsite.web.viewers import viewer_of

FOLDER = Path(__file__).parent.parent / "static" / "web" / "box"
MODULES = ("results.js", "dialog.js", "element.js")
MODULE_SYNTAX = re.compile(r"^(?:import .*\n|export )", re.MULTILINE)
HEADERS = {
    "Cache-Control": "public, max-age=300",
    "Access-Control-Allow-Origin": "*",  # for a script tag with type="module" or crossorigin
    "Cross-Origin-Resource-Policy": "cross-origin",
}


@cache
def _joined() -> str:
    """One classic script with its styles inside: any site generator can add that, and it needs no `style-src`."""
    styles = json.dumps((FOLDER / "box.css").read_text("utf-8"))
    code = "\n".join(MODULE_SYNTAX.sub("", (FOLDER / name).read_text("utf-8")) for name in MODULES)
    return f'(() => {{\n"use strict";\nconst STYLES = {styles};\n\n{code}}})();\n'


@login_not_required
@require_safe
@gzip_page
@conditional_page
def script(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_joined(), "text/javascript; charset=utf-8", headers=HEADERS)


@for_viewers_of_sites
def snippets(request: HttpRequest) -> HttpResponseBase:
    address = request.build_absolute_uri(reverse("embed"))
    public = {} if config().login_required else {source.name: source.pages for source in sources(STRANGER)}
    listed = []
    for source in sources(viewer_of(request)):
        origins = {parts_of(seed).origin for seed in source.seeds} - {parts_of(address).origin}
        refused = sorted(origin for origin in origins if not is_allowed_origin(origin))
        listed.append({"source": source, "refused": refused, "needs_token": public.get(source.name) != source.pages})
    return render(request, "dashboard/box.html", {"address": address, "listed": listed})

"""Hands out a source's file to those who may see its document."""

from contextlib import suppress
from io import BytesIO
from urllib.parse import unquote, urlencode

from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.urls.converters import StringConverter

from searchsite.corpus.access.visibility import visible_to
from searchsite.corpus.models import Url
from searchsite.corpus.states import SHOWN, Permissions, SiteKind
from searchsite.errors import OrbweaveError
from searchsite.sources.documents import MAX_BYTES
from searchsite.sources.opening import opened
from searchsite.text.ids import stable_id
from searchsite.text.urls import keys
from searchsite.web.viewers import viewer_of


class PathConverter(StringConverter):
    regex = r"[\s\S]+"  # a file's name may have a line break


def download(request: HttpRequest, path: str) -> HttpResponseBase:
    """Always as a download: a page or an SVG from a share would run its scripts as Orbweave's own."""
    # Django leaves the bytes of a name that is not in UTF-8 as they were sent, like %E9.
    addresses = [keys.SCHEME + keys.quoted(each) for each in (path, unquote(path, errors="surrogateescape"))]
    shown = visible_to(viewer_of(request)).filter(state__in=SHOWN)
    if not (url := next((each for address in addresses for each in shown.filter(id=stable_id(address))), None)):
        raise Http404
    if url.link or (body := _original(url)) is None:
        return redirect(url.link or f"{reverse('read')}?{urlencode({'url': url.address})}")
    response = FileResponse(
        BytesIO(body), as_attachment=True, filename=path.rpartition("/")[2], content_type="application/octet-stream"
    )
    response["Content-Security-Policy"] = "default-src 'none'; sandbox allow-downloads"
    return response


def _original(url: Url) -> bytes | None:
    """None where the stored copy has to do. A file that has changed since it was read may have other readers by now."""
    if not url.site or url.site.kind != SiteKind.SOURCE:
        return None
    with suppress(OSError, OrbweaveError), opened(url.site) as source:
        body = source.original(keys.path_of(url.address))
        if (
            body
            and len(body) <= MAX_BYTES
            and (url.site.permissions == Permissions.SITE or stable_id(body) == url.body_digest)
        ):
            return body
    return None

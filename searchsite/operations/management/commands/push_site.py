import http.client
import json
import os
import ssl
import urllib.error
import urllib.request
from argparse import ArgumentParser
from typing import Any

from searchsite.errors import InputError, OrbweaveError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.sources.owners.site_file import SiteFile
from searchsite.text.inputs.files import opened
from searchsite.text.urls import canonical
from searchsite.text.wording import counted

ROUTE = "/api/sites/push"
SECONDS_TO_WAIT = 3600
SECONDS_FOR_A_REFUSAL = 3
PROXY_LIMIT = "a proxy in front of it may limit uploads: gzip the file, or have that limit raised"


class Command(OrbweaveCommand):
    help = "Send an owner's file to an installation. The token is ORBWEAVE_PUSH_TOKEN, or --token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument(
            "--to", required=True, metavar="URL", help="the installation, as https://search.example.org/"
        )
        parser.add_argument("--token", default=os.environ.get("ORBWEAVE_PUSH_TOKEN", ""))

    def handle(self, *args: Any, **options: Any) -> None:
        token = options["token"].strip()
        if not (base := canonical(options["to"])):
            raise InputError(f"--to {options['to']!r} is not an http or https URL")
        if not token or not token.isascii() or not token.isprintable():
            raise InputError("a push needs the site's token, from the admin, in ORBWEAVE_PUSH_TOKEN or --token")
        with opened(options["file"]) as file:
            SiteFile.check(file, options["file"])
            headers = {"Content-Type": "application/octet-stream", "Content-Length": str(file.seek(0, os.SEEK_END))}
            file.seek(0)
            request = urllib.request.Request(base.rstrip("/").removesuffix(ROUTE) + ROUTE, file, headers)
            request.add_unredirected_header("Authorization", f"Bearer {token}")
            site, pages = _send(request, base)
        self.say(f"{site} now has {counted(pages, 'page')} at {base}")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would go on with a GET, without the file and the token."""

    def redirect_request(self, *_: Any) -> None:
        return None


def _is_token_refused(push: urllib.request.Request) -> bool:
    """A server that refuses the token hangs up on a large file, and its answer is lost. So ask again with no file."""
    empty = urllib.request.Request(push.full_url, b"", {"Authorization": push.get_header("Authorization", "")})
    try:
        urllib.request.build_opener(_NoRedirects).open(empty, timeout=SECONDS_FOR_A_REFUSAL).close()
    except (OSError, http.client.HTTPException) as error:
        return isinstance(error, urllib.error.HTTPError) and error.code == 401
    return False


def _send(request: urllib.request.Request, base: str) -> tuple[str, int]:
    try:
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=SECONDS_TO_WAIT) as response:
            answer = json.load(response)
        return answer["site"], int(answer["pages"])
    except urllib.error.HTTPError as refusal:
        if location := refusal.headers.get("Location"):
            raise OrbweaveError(f"{base} redirects to {location}: give the installation's own URL in --to") from None
        try:
            detail = json.load(refusal)["detail"]
        except (ValueError, KeyError, TypeError):
            detail = PROXY_LIMIT if refusal.code == 413 else refusal.reason
        raise OrbweaveError(f"{base} refused the push with {refusal.code}: {detail}") from None
    except urllib.error.URLError as error:
        if isinstance(error.reason, BrokenPipeError | ConnectionResetError | ssl.SSLEOFError):
            if _is_token_refused(request):
                raise OrbweaveError(f"{base} refused the push with 401: the token is wrong or revoked") from None
            raise OrbweaveError(f"{base} hung up before it had the whole file; {PROXY_LIMIT}") from None
        raise OrbweaveError(f"cannot reach {base}: {error.reason}") from None
    except OSError as error:
        raise OrbweaveError(f"{base} gave no answer, so the push may or may not have been taken: {error}") from None
    except (ValueError, KeyError, TypeError, http.client.HTTPException):
        raise OrbweaveError(f"{base} does not answer as Orbweave does") from None

import os
import ssl
from argparse import ArgumentParser
from typing import IO, Any

import requests

from searchsite.errors import InputError, OrbweaveError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.sources.owners.site_file import SiteFile
from searchsite.text.inputs.files import opened
from searchsite.text.urls import canonical
from searchsite.text.wording import counted

ROUTE = "/api/sites/push"
SECONDS_TO_CONNECT_AND_TO_WAIT = (60, 3600)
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
            file.seek(0)
            answer = _push(base, token, file)
        if answer.is_redirect:
            raise OrbweaveError(f"{base} redirects to {answer.headers['Location']}: give its own URL in --to")
        if not answer.ok:
            detail = _json_of(answer).get("detail") or (PROXY_LIMIT if answer.status_code == 413 else answer.reason)
            raise OrbweaveError(f"{base} refused the push with {answer.status_code}: {detail}")
        match _json_of(answer):
            case {"site": site, "pages": int(pages)}:
                self.say(f"{site} now has {counted(pages, 'page')} at {base}")
            case _:
                raise OrbweaveError(f"{base} does not answer as Orbweave does")


def _push(base: str, token: str, file: IO[bytes]) -> requests.Response:
    def post(body: IO[bytes] | None) -> requests.Response:
        return requests.post(
            base.rstrip("/").removesuffix(ROUTE) + ROUTE,
            body,
            headers={"Content-Type": "application/octet-stream", "Authorization": f"Bearer {token}"},
            auth=lambda request: request,  # or a login in ~/.netrc would replace the token
            verify=ssl.get_default_verify_paths().cafile or True,  # the system's authorities, with any private one
            allow_redirects=False,
            timeout=SECONDS_TO_CONNECT_AND_TO_WAIT,
        )

    try:
        answer = post(None)  # a server that refuses the token hangs up on a large file, and its answer may be lost
    except requests.RequestException as error:
        raise OrbweaveError(f"cannot reach {base}: {_first_cause(error)}") from None
    try:
        return answer if answer.is_redirect or answer.status_code == 401 else post(file)
    except requests.RequestException as error:
        fault = f"{base} gave no answer ({_first_cause(error)}), so the push may or may not have been taken"
        raise OrbweaveError(f"{fault}; {PROXY_LIMIT}") from None


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error


def _json_of(answer: requests.Response) -> dict[str, Any]:
    try:
        return dict(answer.json())
    except (ValueError, TypeError):
        return {}

import os
import sys
from argparse import ArgumentParser
from functools import partial
from typing import Any, BinaryIO

from django.contrib.auth.models import AnonymousUser, User
from django.db import close_old_connections

from searchsite.accounts.viewers import viewer_for
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.errors import InputError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.web.mcp import stdio
from searchsite.web.mcp.caller import Caller


class Command(OrbweaveCommand):
    help = "Serve an assistant over MCP, on standard input and output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", help="show only what this account may see, instead of everything")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["user"]
        if name is not None and not User.objects.filter(username=name, is_active=True).exists():
            raise InputError(f"there is no active account named {name!r}")
        close_old_connections()
        caller = Caller(partial(_viewer_named, name), "standard input", is_local=True)
        if sys.stdin.isatty():
            print("Waiting for an assistant's messages. Ctrl-D stops.", file=sys.stderr)
        stdio.serve(sys.stdin.buffer, _take_standard_output(), caller)


def _viewer_named(name: str | None) -> Viewer:
    return OPERATOR if name is None else viewer_for(User.objects.filter(username=name).first() or AnonymousUser())


def _take_standard_output() -> BinaryIO:
    """From here on, whatever a library or a child process prints goes to standard error."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output

"""manage.py"""

import re
import sys
import textwrap

from django.core.management import execute_from_command_line, get_commands, load_command_class

from searchsite import VERSION
from searchsite.errors import InputError
from searchsite.process.command_line import hidden_arguments
from searchsite.startup import ending_on_one_line, freeze_modules, load_django, open_database

NEED_NO_DATABASE = ("check", "help", "push_site", "makemigrations", "diffsettings", "collectstatic")
OF_DJANGO = {"migrate": "Create or upgrade a PostgreSQL database.", "changepassword": "Set a user's password."}


def main(arguments: list[str] | None = None) -> None:
    arguments = arguments or [sys.argv[0], *hidden_arguments("searchsite", sys.argv[1:])]
    command = arguments[1] if len(arguments) > 1 and not arguments[1].startswith("-") else "help"
    if arguments[1:2] == ["version"] or "--version" in arguments[1:]:
        print(VERSION)
        return
    with ending_on_one_line():
        load_django()
        freeze_modules()
        from django.db import connection

        if command not in (*get_commands(), "help"):
            raise InputError(f"there is no command {command!r}; `help` lists them")
        if arguments[1:] in ([], ["help"], ["-h"], ["--help"]):
            print(_overview())
            return
        asks_for_help = not {"-h", "--help"}.isdisjoint(arguments[2:])
        migrates_by_hand = command in ("migrate", "showmigrations") and connection.vendor != "sqlite"
        if command not in NEED_NO_DATABASE and not asks_for_help and not migrates_by_hand:
            open_database()
        execute_from_command_line(arguments)


def _overview() -> str:
    """Django's own list would have its tools for developers among these."""
    own = {name: app for name, app in sorted(get_commands().items()) if app.startswith("searchsite.")}
    jobs = {name: re.split(r"(?<=\.) ", load_command_class(app, name).help)[0] for name, app in own.items()} | OF_DJANGO
    lines = (
        textwrap.fill(job, 100, initial_indent=f"  {name:<16}", subsequent_indent=" " * 18)
        for name, job in jobs.items()
    )
    return "\n".join(["Commands; each takes --help:", *lines])

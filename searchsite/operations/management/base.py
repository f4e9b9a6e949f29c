import io
import sys
from typing import Any

from django.core.management import BaseCommand


class OrbweaveCommand(BaseCommand):
    # Django's checks import every view, which would double the time that a search in the terminal takes.
    requires_system_checks = ()
    suppressed_base_arguments = {  # noqa: RUF012 (Django declares it)
        "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip

    def execute(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # an export is UTF-8 anywhere; a terminal shows what it can
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
        return super().execute(*args, **options)

    def say(self, text: str = "") -> None:
        """Text from pages must not reach the terminal as escape codes."""
        self.stdout.write("".join(c if c.isprintable() or c == "\n" else " " for c in text) + "\n")

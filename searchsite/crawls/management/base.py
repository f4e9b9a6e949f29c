from django.core.management import BaseCommand


class OrbweaveCommand(BaseCommand):
    # Django's checks import every view, which would double the time that a search in the terminal takes.
    requires_system_checks = ()

    def say(self, text: str = "") -> None:
        """Text from pages must not reach the terminal as escape codes."""
        self.stdout.write("".join(c if c.isprintable() or c == "\n" else " " for c in text) + "\n")

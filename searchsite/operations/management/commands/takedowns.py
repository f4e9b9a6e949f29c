import getpass
from argparse import ArgumentParser
from typing import Any

from searchsite.corpus.models import Takedown
from searchsite.errors import InputError
from searchsite.operations import takedowns
from searchsite.operations.management.base import OrbweaveCommand


class Command(OrbweaveCommand):
    help = "Take a page, or every page that has a phrase, out of the search, and keep it out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=("list", "add", "remove"), nargs="?", default="list")
        parser.add_argument("target", nargs="?", default="", help="add: a URL, which may end in *; remove: a number")
        parser.add_argument("--phrase", default="", help="add: in place of a URL")
        parser.add_argument("--reason", default="", help="add: why; staff see it, and visitors do not")
        parser.add_argument("--confirm", action="store_true", help="add: even if it covers more than half of all pages")

    def handle(self, *args: Any, **options: Any) -> None:
        target = options["target"]
        if options["action"] == "add":
            asked = {"url": target, "phrase": options["phrase"], "reason": options["reason"]}
            try:
                made = takedowns.add(**asked, made_by=f"{getpass.getuser()} (terminal)", confirmed=options["confirm"])
            except takedowns.TooBroadError as error:
                raise InputError(f"{error}: add --confirm") from None
            self.say(str(made))
        elif options["action"] == "remove":
            if not target.isdecimal() or not (takedown := Takedown.objects.filter(id=target).first()):
                raise InputError(f"there is no takedown {target!r}; `takedowns list` shows their numbers")
            takedowns.remove(takedown)
            self.say(f"Removed takedown {target}, of {takedown}.")
        else:
            for each in Takedown.objects.order_by("id"):
                self.say(f"{each.id}  {each}  {each.made_at:%Y-%m-%d %H:%M} UTC  {each.made_by}  {each.reason}")

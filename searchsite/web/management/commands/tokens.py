from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from searchsite.accounts import tokens
from searchsite.accounts.models import ReadingToken
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.crawls.models import PushToken
from searchsite.errors import InputError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.text.analysis.tokens import clean


class Command(OrbweaveCommand):
    help = "Make, list and revoke the tokens with which programs search as a user, or write one site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        create = actions.add_parser("create", help="make a token, and print it once")
        create.add_argument("user", metavar="USER", nargs="?")
        create.add_argument("--label", default="", help="what it is for")
        listing = actions.add_parser("list", help="list every user's tokens")
        revoke = actions.add_parser("revoke", help="revoke a token")
        revoke.add_argument("id", metavar="ID", type=int)
        for action in (create, listing, revoke):
            action.add_argument("--site", metavar="SEED", help="in place of users' tokens, those that write this site")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "create" and bool(options["user"]) == bool(options["site"]):
            raise InputError("name either a user or a site: tokens create USER, or tokens create --site SEED")
        if options.get("site"):
            self._for_a_site(registry.find(options["site"]), options)
        elif options["action"] == "create":
            self._create(clean(options["user"]), clean(options["label"]))
        elif options["action"] == "revoke":
            if not ReadingToken.objects.filter(id=options["id"]).delete()[0]:
                raise InputError(f"there is no token {options['id']}; `tokens list` shows their ids")
            self.say(f"Revoked token {options['id']}.")
        else:
            self._list()

    def _for_a_site(self, site: Site, options: dict[str, Any]) -> None:
        valid = site.tokens.filter(revoked=False).order_by("id")
        if options["action"] == "create":
            token, secret = PushToken.issue(site, clean(options["label"]))
            self.stderr.write(f"Made token {token.id} for {site}. It is shown only this once.", str)
            self.say(secret)
        elif options["action"] == "list":
            for token in valid:
                self.say("  ".join(filter(None, [str(token.id), token.label, *_dates_of(token)])))
        elif valid.filter(id=options["id"]).update(revoked=True):
            self.say(f"Revoked token {options['id']}.")
        else:
            raise InputError(f"{site} has no token {options['id']}; `tokens list --site {site}` shows their ids")

    def _create(self, name: str, label: str) -> None:
        if not (user := User.objects.filter(username=name).first()):
            raise InputError(f"there is no user {name!r}")
        token, secret = tokens.prepare(user, label)
        token.save()
        self.stderr.write(f"Made token {token.id} for {name}. It is shown only this once.", str)
        self.say(secret)

    def _list(self) -> None:
        found = ReadingToken.objects.select_related("user").order_by("id")
        for token in found:
            user = token.user.username + ("" if token.user.is_active else " (not active)")
            facts = [str(token.id), user, token.label, *_dates_of(token)]
            self.say("  ".join(filter(None, facts)))
        if not found:
            self.stderr.write("No token yet. Make one with: tokens create USER", str)


def _dates_of(token: ReadingToken | PushToken) -> tuple[str, str]:
    used = f"last used {token.used_at:%Y-%m-%d %H:%M} UTC" if token.used_at else "never used"
    return f"made {token.created_at:%Y-%m-%d}", used

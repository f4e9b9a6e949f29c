from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from searchsite.corpus.models import Site
from searchsite.sources import SourceError
from searchsite.sources.forges.client import Client, NotFoundError
from searchsite.sources.forges.forge import UNITS, Forge, Json


class Gitea(Forge):
    """And Forgejo."""

    file_route = "src/branch"

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._members = cache(lambda team: self._logins(f"/teams/{team}/members"))

    def locate(self, origin: str, steps: list[str]) -> tuple[Client, str, list[str]]:
        """It may be served under a path."""
        for length in range(len(steps)):
            api = Client(f"{(web := '/'.join([origin, *steps[:length]]))}/api/v1", self.credentials, limit=50)
            with suppress(NotFoundError):
                api.get("/version")
                return api, web, steps[length:]
        raise SourceError("no Gitea or Forgejo answers there")

    def repositories(self) -> Iterator[Json]:
        return self.api.each(f"/users/{self.owner}/repos")

    def has_wiki(self, repository: Json) -> bool:
        return super().has_wiki(repository) and not repository.get("external_wiki")

    def readers_of(self, repository: Json) -> dict[str, set[str]] | None:
        """Orbweave cannot tell who has an account on the forge, so what is for all of those goes to members alone."""
        owner, path = repository["owner"], f"/repos/{repository['full_name']}"
        if not repository["private"] and not repository.get("internal") and owner["visibility"] == "public":
            return None
        collaborators = self._logins(f"{path}/collaborators")
        try:
            self.api.get(f"/orgs/{owner['login']}")
        except NotFoundError:
            return dict.fromkeys(UNITS, collaborators | {owner["login"]})
        readers = {unit: set(collaborators) for unit in UNITS}
        for team in self.api.get(f"{path}/teams"):
            for unit in UNITS:
                level = (team.get("units_map") or {}).get(f"repo.{unit}", "none")
                if level != "none" or team["permission"] in ("owner", "admin"):
                    readers[unit] |= self._members(team["id"])
        return readers

    def _logins(self, path: str) -> set[str]:
        return {user["login"] for user in self.api.each(path) if not user.get("prohibit_login")}

    def reviews_of(self, pull_request: str) -> Iterator[Json]:
        for review in self.api.each(f"{pull_request}/reviews"):
            if review["state"] != "PENDING":
                yield review
                if review["comments_count"]:
                    yield from self.api.get(f"{pull_request}/reviews/{review['id']}/comments")

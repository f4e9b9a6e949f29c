from collections.abc import Iterator
from contextlib import suppress

from searchsite.sources.forges.client import Client
from searchsite.sources.forges.forge import UNITS, Forge, Json


class GitHub(Forge):
    file_route = "blob"

    def locate(self, origin: str, steps: list[str]) -> tuple[Client, str, list[str]]:
        is_hosted = origin == "https://github.com" or origin.endswith(".ghe.com")
        root = origin.replace("//", "//api.") if is_hosted else f"{origin}/api/v3"
        return Client(root, self.credentials, per_page=100), origin, steps

    def repositories(self) -> Iterator[Json]:
        """A user's private repositories are listed only as the token's own."""
        if self.api.get(f"/users/{self.owner}")["type"] == "Organization":
            return self.api.each(f"/orgs/{self.owner}/repos", sort="full_name")
        with suppress(PermissionError):
            if self.api.get("/user")["login"].lower() == self.owner.lower():
                return self.api.each("/user/repos", affiliation="owner")
        return self.api.each(f"/users/{self.owner}/repos")

    def readers_of(self, repository: Json) -> dict[str, set[str]] | None:
        """Its collaborators include its teams' members, and those whom the organization's base permission lets in."""
        if not repository["private"] and repository.get("visibility", "public") == "public":
            return None
        collaborators = self.api.each(f"/repos/{repository['full_name']}/collaborators", affiliation="all")
        logins = {user["login"] for user in collaborators}
        return dict.fromkeys(UNITS, logins)

    def reviews_of(self, pull_request: str) -> Iterator[Json]:
        reviews = list(self.api.each(f"{pull_request}/reviews"))
        drafts = {review["id"] for review in reviews if review["state"] == "PENDING"}
        yield from (review for review in reviews if review["id"] not in drafts)
        yield from (
            each for each in self.api.each(f"{pull_request}/comments") if each["pull_request_review_id"] not in drafts
        )

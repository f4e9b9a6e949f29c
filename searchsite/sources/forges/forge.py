"""What Gitea's API and GitHub's have in common."""

import errno
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, ClassVar, cast
from urllib.parse import unquote, urlsplit

from searchsite.corpus.access.acls import EVERYONE
from searchsite.corpus.models import Site
from searchsite.corpus.sites.credentials import headers_for
from searchsite.corpus.states import Permissions
from searchsite.sources import Acl, Content, Item, Source, SourceError, Unlisted, git
from searchsite.sources.forges.client import Client, NotFoundError
from searchsite.sources.git.mirror import Mirror
from searchsite.text.ids import stable_id
from searchsite.text.urls.keys import quoted

Json = dict[str, Any]
UNITS = CODE, ISSUES, PULLS, WIKI = ("code", "issues", "pulls", "wiki")  # the parts of a repository
CLOCK_SKEW = timedelta(hours=1)


class Forge(Source):
    """A key is REPO/UNIT/…, without the first step if the seed names one repository."""

    file_route: ClassVar[str]

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        seed = urlsplit(site.seed.partition("+")[2])
        self.api, self._web, names = self.locate(f"{seed.scheme}://{seed.netloc}", seed.path.strip("/").split("/"))
        if not 1 <= len(names) <= 2:
            raise SourceError("its seed must end in OWNER or OWNER/REPOSITORY")
        self.owner, self._only = names[0], "".join(names[1:]).removesuffix(".git")

    @abstractmethod
    def locate(self, origin: str, steps: list[str]) -> tuple[Client, str, list[str]]:
        """The API, the address of the forge's pages, and what is left of the seed's path."""

    @abstractmethod
    def repositories(self) -> Iterable[Json]: ...

    @abstractmethod
    def readers_of(self, repository: Json) -> dict[str, set[str]] | None:
        """The logins that may read each unit. None if anyone may."""

    @abstractmethod
    def reviews_of(self, pull_request: str) -> Iterable[Json]:
        """With their comments, and without drafts."""

    def has_wiki(self, repository: Json) -> bool:
        return bool(repository.get("has_wiki"))

    def items(self) -> Iterator[Item | Unlisted | Acl]:
        """Every repository's readers come first, so that a loss of access waits for no reading."""
        try:
            only = [self.api.get(f"/repos/{self.owner}/{self._only}")] if self._only else None
            repositories = only or list(self.repositories())
        except NotFoundError:  # that is how a forge says that something is private
            repositories = []
        if not repositories:
            yield Unlisted(
                "", PermissionError(errno.EACCES, "it shows no such repository: check the seed and the token")
            )
        found: list[tuple[Json, dict[str, Acl]]] = []
        for repository in repositories:
            failures: list[Unlisted] = []
            with _or_unlisted(self._prefix(repository), failures):
                found.append((repository, acls := self._acls(repository)))
                yield from acls.values()
            if failures and isinstance(failures[0].error, PermissionError | NotFoundError):  # it will not say who may
                yield from (Acl(f"{repository['id']} {unit}", [[]]) for unit in UNITS)
            yield from failures
        for repository, acls in found:
            prefix, failures = self._prefix(repository), []
            with _or_unlisted(f"{prefix}{ISSUES}/", failures):
                yield from self._discussions(repository, acls)
            for unit in (CODE, WIKI) if self.has_wiki(repository) else (CODE,):
                with _or_unlisted(f"{prefix}{unit}/", failures):
                    yield from self._files(repository, unit, acls.get(unit))
            yield from failures

    def _prefix(self, repository: Json) -> str:
        return "" if self._only else f"{repository['name']}/"

    def _acls(self, repository: Json) -> dict[str, Acl]:
        """A public repository has one too, so that making it private holds before its documents are listed."""
        if self.site.permissions != Permissions.SOURCE:
            return {}
        logins = self.readers_of(repository)
        named = {unit: [f"user:{each}" for each in sorted(logins[unit])] if logins else [EVERYONE] for unit in UNITS}
        return {unit: Acl(f"{repository['id']} {unit}", [[(named[unit], True)]]) for unit in UNITS}

    def _discussions(self, repository: Json, acls: dict[str, Acl]) -> Iterator[Item]:
        if not repository.get("has_issues", True) and not repository.get("has_pull_requests", True):
            return
        path, edits = f"/repos/{repository['full_name']}", self._edited_comments(repository)
        for issue in self.api.each(f"{path}/issues", state="all", direction="asc"):
            number, content = str(issue["number"]), _content_of(issue, repository)
            version = repr((content, issue["updated_at"], issue["comments"], edits.get(number)))
            readers = acls.get(PULLS if issue.get("pull_request") else ISSUES)
            key = f"{self._prefix(repository)}{ISSUES}/{number}"
            yield Item(key, version, issue["html_url"], readers, "text/markdown", handle=(path, issue, content))

    def _edited_comments(self, repository: Json) -> dict[str, int]:
        """By their issue's number. An edit to a comment need not show in its issue."""
        if not (last := self.site.status.last_success_at):
            return {}
        edits: dict[str, int] = {}
        since = f"{last - CLOCK_SKEW:%Y-%m-%dT%H:%M:%SZ}"
        for comment in self.api.each(f"/repos/{repository['full_name']}/issues/comments", since=since):
            number = comment["html_url"].partition("#")[0].rpartition("/")[2]
            edits[number] = edits.get(number, 0) ^ stable_id(f"{comment['id']} {comment.get('body')}")
        return edits

    def _files(self, repository: Json, unit: str, acl: Acl | None) -> Iterator[Item]:
        """Through git, which tells each file's author, and is GitHub's only way to a wiki."""
        remote = f"{self._web}/{repository['full_name']}{'.wiki' * (unit == WIKI)}.git"
        scheme, _, token = headers_for(self.credentials).get("Authorization", "").partition(" ")
        is_a_token = scheme.lower() in ("bearer", "token")  # git's side of GitHub takes it only as a password
        credentials = replace(self.credentials, auth=f"token:{token}", header="") if is_a_token else self.credentials
        with closing(Mirror(self.cache / f"{repository['id']}-{unit}", remote, credentials)) as mirror:
            try:
                branch = mirror.fetch()
            except SourceError:
                if unit == WIKI and not mirror.has_a_commit():  # a wiki has no repository before its first page
                    return
                raise
            for item in git.files_of(mirror, with_code=False) if branch else ():
                page, key = item.key.rpartition("/")[2].rpartition(".")[0], f"{unit}/{item.key}"
                route = f"wiki/{page}" if unit == WIKI else f"{self.file_route}/{quoted(f'{branch}/{item.key}')}"
                if unit == CODE or not page.startswith("_"):  # the sidebar and the footer
                    url, handle = f"{repository['html_url']}/{route}", (*item.handle, unit, repository["name"])
                    yield item._replace(key=self._prefix(repository) + key, url=url, readers=acl, handle=handle)

    def read(self, item: Item) -> Content:
        if isinstance(item.handle[0], Mirror):
            content, (_, blob, unit, name) = git.content_of(item), item.handle
            if unit == WIKI:
                content.kind, content.title = "wiki", _title_of(blob.path)
            return replace(content, fields={"repository": name})
        path, issue, content = cast(tuple[str, Json, Content], item.handle)
        comments = self.api.each(f"{path}/issues/{issue['number']}/comments") if issue["comments"] else ()
        reviews = self.reviews_of(f"{path}/pulls/{issue['number']}") if issue.get("pull_request") else ()
        replies = (
            f"{_login_of(each)} wrote:\n\n{each['body']}" for each in chain(comments, reviews) if each.get("body")
        )
        return replace(content, body="\n\n".join(map(_closed, (issue.get("body") or "", *replies))))


def _content_of(issue: Json, repository: Json) -> Content:
    pull = issue.get("pull_request")
    return Content(
        issue.get("body") or "",
        title=f"{issue['title']} #{issue['number']}",
        author=_login_of(issue),
        published=datetime.fromisoformat(issue["created_at"]),
        kind="pull" if pull else "ticket",
        tags=[label if isinstance(label, str) else label["name"] for label in issue.get("labels") or ()],
        fields={
            "state": "merged" if pull and pull.get("merged_at") else issue["state"],
            "repository": repository["name"],
        },
    )


def _login_of(post: Json) -> str:
    return str(post.get("original_author") or (post.get("user") or {}).get("login", "ghost"))


def _title_of(path: str) -> str:
    return unquote(path.rpartition("/")[2].rpartition(".")[0].removesuffix(".-").replace("-", " "))


def _closed(markdown: str) -> str:
    """So that a code fence that one post leaves open does not swallow the next."""
    return markdown + "\n```" * (len(re.findall(r"(?m)^ {0,3}```", markdown)) % 2)


@contextmanager
def _or_unlisted(prefix: str, failures: list[Unlisted]) -> Iterator[None]:
    """One repository's trouble keeps no other from being read, unless it is the rate limit."""
    try:
        yield
    except (SourceError, PermissionError) as error:
        if getattr(error, "retry_at", None):
            raise
        failures.append(Unlisted(prefix, error))

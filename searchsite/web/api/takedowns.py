"""Takedowns: for staff who are signed in, and with a site's token for that site's pages."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Path, Schema, Status
from ninja.errors import HttpError

from searchsite.corpus.models import Site, Takedown
from searchsite.corpus.viewers import OPERATOR
from searchsite.crawls.models import PushToken
from searchsite.operations import takedowns
from searchsite.web.api.base import api
from searchsite.web.api.crawling import SiteToken
from searchsite.web.viewers import viewer_of


class NewTakedown(Schema):
    url: str = Field("", description="The page. One that ends in * stands for all that start so.")
    phrase: str = Field("", description="In place of a URL: every page that has these words in a row.")
    reason: str = Field(description="Staff see it, and visitors do not.")
    confirmed: bool = Field(False, description="Needed if it covers more than half of all pages.")


class StoredTakedown(Schema):
    id: int = Field(description="Its number.")
    url: str = Field(description="The URL that it keeps out, or empty.")
    phrase: str = Field(description="The phrase that it keeps out, or empty.")
    reason: str = Field(description="Why it was made.")
    made_by: str = Field(description="A user, or a site's token.")
    made_at: datetime = Field(description="When it was made.")


class MadeTakedown(Schema):
    takedown: StoredTakedown = Field(description="As it is stored.")
    pages: int = Field(description="How many pages it has hidden.")
    copies: list[str] = Field(description="Some pages with the same text that it does not cover.")


def _staff(request: HttpRequest) -> bool:
    return "Authorization" not in request.headers and request.user.is_staff


AUTH = [SiteToken(), _staff]


def _site_or_permission(request: HttpRequest, action: str) -> Site | None:
    if isinstance(token := request.auth, PushToken):  # type: ignore[attr-defined]
        return token.site
    if not request.user.has_perm(f"corpus.{action}_takedown"):
        raise HttpError(403, f"This needs the permission “Can {action} takedown”.")
    return None


def _listed(request: HttpRequest, action: str) -> list[Takedown]:
    site = _site_or_permission(request, action)
    return list(site.takedowns.order_by("-id")) if site else takedowns.visible(viewer_of(request))


@api.get("/takedowns", response=list[StoredTakedown], auth=AUTH)
def list_takedowns(request: HttpRequest) -> list[Takedown]:
    """The takedowns, the newest first."""
    return _listed(request, "view")


@api.post("/takedowns", response={201: MadeTakedown}, auth=AUTH)
def add_takedown(request: HttpRequest, asked: NewTakedown) -> Status[Any]:
    """Hide a page, or every page that has a phrase, and keep it out."""
    site = _site_or_permission(request, "add")
    made_by, viewer = (f"a token of {site}", OPERATOR) if site else (request.user.get_username(), viewer_of(request))
    return Status(201, takedowns.add(**asked.model_dump(), made_by=made_by, viewer=viewer, site=site)._asdict())


@api.delete("/takedowns/{id}", response={204: None}, auth=AUTH)
def remove_takedown(request: HttpRequest, id: Annotated[int, Path(description="Its number.")]) -> Status[None]:
    """End a takedown. Its pages come back."""
    if not (takedown := next((each for each in _listed(request, "delete") if each.id == id), None)):
        raise HttpError(404, "There is no such takedown.")
    takedowns.remove(takedown)
    return Status(204, None)

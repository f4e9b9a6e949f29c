from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from searchsite.corpus.access.visibility import visible_sites
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.web.viewers import viewer_of

View = Callable[..., HttpResponseBase]


def require_permission(request: HttpRequest, permission: str) -> None:
    """To act on the dashboard takes the same permissions as in the admin."""
    if not request.user.has_perm(permission):
        raise PermissionDenied


def staff_only(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, *args, **kwargs)

    return login_required(guarded)


def may_view_sites(user: User | AnonymousUser) -> bool:
    """As in the admin, whoever may change sites may view them."""
    return user.is_staff and (user.has_perm("corpus.change_site") or user.has_perm("corpus.view_site"))


def for_viewers_of_sites(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not may_view_sites(request.user):
            raise PermissionDenied
        return view(request, *args, **kwargs)

    return login_required(guarded)


def sites_for(request: HttpRequest) -> QuerySet[Site]:
    """A permission says what staff may do, and never which sites they see."""
    return visible_sites(registry.listed(), viewer_of(request))

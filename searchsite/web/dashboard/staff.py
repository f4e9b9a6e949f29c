from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from searchsite.corpus.viewers import OPERATOR, Viewer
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


def for_viewers_of_sites(view: View) -> View:
    """As in the admin, whoever may change sites may view them."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.has_perm("corpus.change_site"):
            require_permission(request, "corpus.view_site")
        return view(request, *args, **kwargs)

    return staff_only(guarded)


def staff_viewer_of(request: HttpRequest) -> Viewer:
    """The permission to view pages covers those of restricted sites."""
    return OPERATOR if request.user.has_perm("corpus.view_url") else viewer_of(request)

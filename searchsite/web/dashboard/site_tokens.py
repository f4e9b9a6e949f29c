"""A site's tokens, on its page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from searchsite.crawls.models import PushToken
from searchsite.text.analysis.tokens import clean
from searchsite.web.dashboard.staff import for_viewers_of_sites, require_permission, sites_for
from searchsite.web.views.parameters import parameter


@for_viewers_of_sites
@require_POST
def create(request: HttpRequest, pk: int) -> HttpResponse:
    require_permission(request, "crawls.add_pushtoken")
    _, secret = PushToken.issue(get_object_or_404(sites_for(request), pk=pk), clean(parameter(request, "label")))
    messages.success(request, f"Copy the token now, since it is not shown again: {secret}")
    return redirect("dashboard-site", pk)


@for_viewers_of_sites
@require_POST
def revoke(request: HttpRequest, pk: int, token: int) -> HttpResponse:
    require_permission(request, "crawls.change_pushtoken")
    if get_object_or_404(sites_for(request), pk=pk).tokens.filter(id=token).update(revoked=True):
        messages.success(request, "The token is revoked.")
    return redirect("dashboard-site", pk)

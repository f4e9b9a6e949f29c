"""A user's watches, and their private feed."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required, login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from searchsite.accounts import watches
from searchsite.accounts.models import Preferences, Sighting, Watch, new_secret
from searchsite.errors import InputError
from searchsite.web.views.accounts import user_of
from searchsite.web.views.parameters import parameter

IN_THE_FEED = 100


def _checked(user: User) -> list[Watch]:
    own = list(user.watches.order_by("-id"))
    for watch in own:
        watches.check(watch)
    return own


@login_required
@never_cache
def page(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "POST":
        try:
            messages.success(request, f"You are watching for “{watches.add(user, parameter(request, 'q')).query}”.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect("watches")
    secret = Preferences.objects.get_or_create(user=user)[0].feed_secret
    feed_url = request.build_absolute_uri(reverse("watch-feed", args=[secret]))
    return render(request, "web/watches.html", {"watches": _checked(user), "feed_url": feed_url})


@login_required
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(user_of(request).watches, pk=pk).delete()
    return redirect("watches")


@login_required
@require_POST
def renew_feed(request: HttpRequest) -> HttpResponse:
    Preferences.objects.filter(user=user_of(request)).update(feed_secret=new_secret())
    messages.success(request, "Your feed has a new address. The old one no longer works.")
    return redirect("watches")


@login_not_required  # a feed reader cannot sign in; the address is the secret
@never_cache
def feed(request: HttpRequest, secret: str) -> HttpResponse:
    user = get_object_or_404(Preferences, feed_secret=secret, user__is_active=True).user
    link = request.build_absolute_uri(reverse("watches"))
    atom = Atom1Feed("Orbweave: your watches", link, "", author_name="Orbweave", feed_url=request.build_absolute_uri())
    for sighting in Sighting.objects.filter(watch__in=_checked(user)).select_related("watch")[:IN_THE_FEED]:
        atom.add_item(
            sighting.title, sighting.url, escape(sighting.snippet), updateddate=sighting.found_at,
            unique_id=f"{link}#sighting-{sighting.id}", categories=[sighting.watch.query],
        )  # fmt: skip
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)

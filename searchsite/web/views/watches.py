"""A user's watches, and their private feed."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required, login_required
from django.db.models import Count, F, Max
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from searchsite.accounts import watches
from searchsite.accounts.admission import is_admitted
from searchsite.accounts.kept_pages import finds_of
from searchsite.accounts.models import Preferences, Sighting, new_secret
from searchsite.config import config
from searchsite.errors import InputError
from searchsite.process.deferred_writes import write_soon
from searchsite.web.views.own_data import change_own_data, user_of
from searchsite.web.views.parameters import Paging, parameter

FINDS_IN_THE_OVERVIEW, FINDS_A_PAGE, IN_THE_FEED = 20, 50, 100


@login_required
def page(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "POST":
        try:
            watch = watches.prepare(user, parameter(request, "q"))
            change_own_data(request, lambda: watches.store(watch), f"You are watching for “{watch.query}”.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect("watches")
    watches.check_after_a_change_of_access(user)
    own = user.watches.only("user", "query", "created_at").order_by("-id")
    visible = finds_of(user)
    totals = dict(visible.order_by().values_list("watch").annotate(Count("id")))
    newest = visible.filter(is_new=True).aggregate(id=Max("id"))["id"]
    entries = [
        (watch, list(visible.filter(watch=watch)[:FINDS_IN_THE_OVERVIEW]), totals.get(watch.id, 0)) for watch in own
    ]
    if newest:
        write_soon(lambda: Sighting.objects.filter(watch__user=user, id__lte=newest, is_new=True).update(is_new=False))
    if not (preferences := Preferences.objects.filter(user=user)).exists():
        write_soon(lambda: Preferences.objects.get_or_create(user=user))
    secret = preferences.values_list("feed_secret", flat=True).first()
    feed_url = secret and request.build_absolute_uri(reverse("watch-feed", args=[secret]))
    return render(request, "web/account/watches.html", {"entries": entries, "feed_url": feed_url, "new_finds": 0})


@login_required
def finds(request: HttpRequest, pk: int) -> HttpResponse:
    watch = get_object_or_404(user_of(request).watches.only("user", "query", "created_at"), pk=pk)
    paging = Paging.of(request, FINDS_A_PAGE)
    visible = finds_of(user_of(request), watch=watch)
    context = {"watch": watch, "finds": paging.trimmed(list(visible[paging.window])), "paging": paging}
    return render(request, "web/account/finds.html", context)


@login_required
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    """A watch that is already gone is no error: the button may have been clicked twice."""
    change_own_data(request, user_of(request).watches.filter(pk=pk).delete)
    return redirect("watches")


@login_required
@require_POST
def renew_feed(request: HttpRequest) -> HttpResponse:
    own = Preferences.objects.filter(user=user_of(request))
    confirmation = "Your feed has a new address, and so has your news feed. The old ones no longer work."
    change_own_data(request, lambda: own.update(feed_secret=new_secret()), confirmation)
    return redirect("watches")


@login_not_required  # a feed reader cannot sign in; the address is the secret
@never_cache
def feed(request: HttpRequest, secret: str) -> HttpResponse:
    user = get_object_or_404(Preferences, feed_secret=secret, user__is_active=True).user
    if not is_admitted(user):
        raise Http404
    watches.check_after_a_change_of_access(user)
    link = request.build_absolute_uri(reverse("watches"))
    name = config().name
    atom = Atom1Feed(f"{name}: your watches", link, "", author_name=name, feed_url=request.build_absolute_uri())
    sightings = finds_of(user).annotate(query=F("watch__query"))
    for sighting in sightings[:IN_THE_FEED]:
        atom.add_item(
            sighting.title, request.build_absolute_uri(sighting.url), escape(sighting.snippet),
            updateddate=sighting.found_at,
            unique_id=f"{link}#sighting-{sighting.id}", categories=[sighting.query],
        )  # fmt: skip
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)

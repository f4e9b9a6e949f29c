"""The latest stories, as a page and as a feed."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.contrib.syndication.views import Feed
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.functional import lazy
from django.utils.html import escape
from django.views.decorators.cache import never_cache

from searchsite.accounts import feed_keys
from searchsite.config import config
from searchsite.corpus.models import Site
from searchsite.corpus.states import PUBLIC
from searchsite.corpus.viewers import Viewer
from searchsite.search import engine
from searchsite.search.results.listing import Result
from searchsite.web.middleware.bearer_tokens import has_token
from searchsite.web.viewers import viewer_of
from searchsite.web.views.own_data import user_of
from searchsite.web.views.parameters import Paging

STORIES_A_PAGE, STORIES_IN_THE_FEED = 20, 50
DATE = forms.DateInput(attrs={"type": "date"})


class Filters(forms.Form):
    q = forms.CharField(label="Words", required=False, max_length=500)
    source = forms.RegexField(r'^[^"]+$', required=False, max_length=300)
    after = forms.DateField(label="From", required=False, widget=DATE)
    before = forms.DateField(label="To", required=False, widget=DATE)

    def __init__(self, *args: Any, viewer: Viewer, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.viewer = viewer

    @cached_property
    def sources(self) -> list[str]:
        return engine.sources_of("kind:news", self.viewer)

    def chosen(self) -> dict[str, Any]:
        self.is_valid()  # a field that is wrong shows its error, and filters nothing
        return {name: value for name, value in self.cleaned_data.items() if value}

    def query(self) -> str:
        chosen = self.chosen()
        filters = ["kind:news"]
        if source := chosen.get("source"):  # or a host, which older feeds' addresses name
            is_a_name = source.casefold() in map(str.casefold, self.sources)
            filters.append(f'{"source" if is_a_name else "site"}:"{source}"')
        if chosen.get("after"):
            filters.append(f"after:{chosen['after']}")
        if chosen.get("before") and chosen["before"].year < 9999:
            filters.append(f"before:{chosen['before'] + timedelta(days=1)}")
        # Two filters of one name widen a search, so the words must not repeat one of the form's.
        names = [each.partition(":")[0] for each in filters] + (["site", "source"] if source else [])
        taken = tuple(f"{sign}{name}:" for name in names for sign in ("", "+"))
        return " ".join(
            [*filters, *(word for word in chosen.get("q", "").split() if not word.lower().startswith(taken))]
        )

    def search(self, limit: int, offset: int = 0) -> engine.Answer:
        return engine.search(
            self.query(), sort="newest", limit=limit, offset=offset, mend=False, mode="words", viewer=self.viewer
        )


def latest(request: HttpRequest) -> HttpResponse:
    filters, paging = (
        Filters(request.GET, viewer=viewer_of(request)),
        Paging.of(request, STORIES_A_PAGE, engine.MAX_OFFSET),
    )
    answer = filters.search(paging.size, paging.offset)
    paging.has_next = paging.offset + paging.size < answer.total
    context = {"filters": filters, "answer": answer, "paging": paging, "sources": filters.sources}
    return render(request, "web/search/news.html", context | {"feed_key": _feed_key(request)})


def _feed_key(request: HttpRequest) -> str | None:
    """Only if the public feed would not do. A token gets none, since the key would outlive it."""
    if not request.user.is_authenticated or has_token(request):
        return None
    is_needed = config().login_required or Site.objects.exclude(visible=PUBLIC).exists()
    return feed_keys.news_key_of(user_of(request)) if is_needed else None


class NewsFeed(Feed):  # type: ignore[type-arg]
    feed_type = Atom1Feed
    title = lazy(lambda: f"{config().name}: news", str)()
    author_name = lazy(lambda: config().name, str)()

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Filters:
        return Filters(request.GET, viewer=viewer_of(request))

    def link(self, filters: Filters) -> str:
        """Also the feed's id, by which a feed reader tells it from one with other filters."""
        return reverse("news", query=filters.chosen())

    def feed_url(self, filters: Filters) -> str:
        return reverse("news-feed", query=filters.chosen())

    def items(self, filters: Filters) -> list[Result]:
        return filters.search(STORIES_IN_THE_FEED).results

    def item_title(self, item: Result) -> str:
        return item.title

    def item_description(self, item: Result) -> str:
        return escape(item.snippet)  # a feed's summary is HTML

    def item_link(self, item: Result) -> str:
        return item.url

    def item_author_name(self, item: Result) -> str:
        return item.author

    def item_pubdate(self, item: Result) -> datetime | None:
        return item.published

    def item_updateddate(self, item: Result) -> datetime:
        return item.published or item.stored_at


class OwnNewsFeed(NewsFeed):
    def __init__(self, key: str) -> None:
        self._key = key

    def feed_url(self, filters: Filters) -> str:
        return reverse("own-news-feed", args=[self._key], query=filters.chosen())


@login_not_required  # a feed reader cannot sign in; the address is the secret
@never_cache
def own_feed(request: HttpRequest, key: str) -> HttpResponse:
    if not (user := feed_keys.user_with_news_key(key)):
        raise Http404
    request.user = user
    return OwnNewsFeed(key)(request)

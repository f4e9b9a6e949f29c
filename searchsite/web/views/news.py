"""The latest stories, as a page and as a feed."""

from datetime import timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.utils.http import http_date
from django.utils.translation import get_language
from django.views.decorators.cache import never_cache

from searchsite.accounts import feed_keys
from searchsite.config import config
from searchsite.corpus.models import Site
from searchsite.corpus.states import PUBLIC
from searchsite.corpus.viewers import Viewer
from searchsite.search import engine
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
        words = [word for word in chosen.get("q", "").split() if not word.lower().startswith(taken)]
        return " ".join(filters + words)

    def search(self, limit: int, offset: int = 0) -> engine.Answer:
        return engine.search(
            self.query(), sort="newest", limit=limit, offset=offset, mend=False, mode="words", viewer=self.viewer
        )


def latest(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET, viewer=viewer_of(request))
    paging = Paging.of(request, STORIES_A_PAGE, engine.MAX_OFFSET)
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


def feed(request: HttpRequest, key: str = "") -> HttpResponse:
    filters, name = Filters(request.GET, viewer=viewer_of(request)), config().name
    # The link is also the feed's id, by which a feed reader tells it from one with other filters.
    link = request.build_absolute_uri(reverse("news", query=filters.chosen()))
    own = reverse("own-news-feed" if key else "news-feed", args=[key] if key else [], query=filters.chosen())
    address = request.build_absolute_uri(own)
    atom = Atom1Feed(f"{name}: news", link, None, get_language(), author_name=name, feed_url=address)
    for story in filters.search(STORIES_IN_THE_FEED).results:
        atom.add_item(
            story.title,
            story.url,
            escape(story.snippet),  # a feed's summary is HTML
            unique_id=story.url,
            author_name=story.author,
            pubdate=story.published,
            updateddate=story.published or story.stored_at,
        )
    headers = {"Last-Modified": http_date(atom.latest_post_date().timestamp())}
    return HttpResponse(atom.writeString("utf-8"), atom.content_type, headers=headers)


@login_not_required  # a feed reader cannot sign in; the address is the secret
@never_cache
def own_feed(request: HttpRequest, key: str) -> HttpResponse:
    if not (user := feed_keys.user_with_news_key(key)):
        raise Http404
    request.user = user
    return feed(request, key)

"""Making and ending takedowns."""

from typing import NamedTuple

from django.db.models import Q

from searchsite.corpus.access.takedowns import Takedowns, any_spelling
from searchsite.corpus.access.visibility import access_of, visible_to
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Link, Page, Site, Takedown, Url, Word
from searchsite.corpus.signals import pages_taken_down
from searchsite.corpus.states import SHOWN, State
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.corpus.wordlists import dictionary
from searchsite.corpus.writing import content, retention
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.ingest import enforce_takedowns, show_again
from searchsite.crawls import reports
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.errors import InputError
from searchsite.operations.diagnosis.page_states import address_of
from searchsite.reasons import Reason
from searchsite.search import query_counts, refresh
from searchsite.search.backends.queries import Term, all_of, any_of
from searchsite.search.indexing import indexer
from searchsite.search.indexing.opening import with_index
from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import clean, terms_of
from searchsite.text.ids import stable_id
from searchsite.text.inputs.lists import key_of
from searchsite.text.wording import counted

LONGEST_PHRASE, LONGEST_REASON = 200, 1000
COPIES_NAMED = 5


class TooBroadError(InputError):
    """Its effect on histories and the query log cannot be undone, so it must be confirmed."""


class Made(NamedTuple):
    takedown: Takedown
    pages: int  # of those that the viewer saw
    copies: list[str]  # pages with the same text that it does not cover

    def __str__(self) -> str:
        done = f"Takedown {self.takedown.id} hides {counted(self.pages, 'page')}, and keeps {self.takedown} out."
        return f"{done} The same text is still shown at {', '.join(self.copies)}." if self.copies else done


def add(
    *, url: str = "", phrase: str = "", reason: str, made_by: str, viewer: Viewer = OPERATOR, site: Site | None = None,
    confirmed: bool = False,
) -> Made:  # fmt: skip
    """With a `site`, it covers only that site's pages."""
    takedown = Takedown(**_checked(url.strip(), clean(phrase), clean(reason), viewer), made_by=made_by, site=site)
    covered = _shown_pages_under(takedown)
    if not confirmed and len(covered) > retention.FEW_PAGES and 2 * len(covered) > reports.size()[0]:
        raise TooBroadError(f"{takedown} covers more than half of all pages, which must be confirmed")
    seen = visible_to(viewer).filter(**{"site": site} if site else {})
    pages = seen.filter(id__among=covered).count()
    originals = Url.objects.filter(id__among=covered, target__isnull=False).values("target")
    alike = seen.filter(Q(target__among=covered, state=State.DUPLICATE) | Q(id__in=originals))
    copies = list(alike.exclude(id__among=covered).order_by("address").values_list("address", flat=True)[:COPIES_NAMED])
    with writing():
        takedown.save()
        enforce_takedowns(covered)
    covered |= _shown_pages_under(takedown)  # a crawl may have stored more before it was saved
    with writing():
        enforce_takedowns(covered)
        _clear_other_text(takedown, retention.names_of(Url.objects.filter(id__among=covered)))
    _refresh()
    return Made(takedown, pages, copies)


def remove(takedown: Takedown) -> None:
    """Its pages come back, unless another one covers them too."""
    with writing():
        takedown.delete()
        hidden = Url.objects.filter(state=State.HIDDEN, reason_code=Reason.TAKEN_DOWN)
        show_again(list(hidden.exclude(holdings__left_out=True).values_list("id", flat=True)))
    _refresh()


def visible(viewer: Viewer) -> list[Takedown]:
    """The newest first. A URL in a restricted site would give that away."""
    access, stored = access_of(viewer), list(Takedown.objects.order_by("-id"))
    known = access.known_urls(each.url.removesuffix("*") for each in stored if each.url) | {""}
    return [each for each in stored if each.url.removesuffix("*") in known and each.site_id not in access.hidden_sites]


def covering(address: str) -> Takedown | None:
    url = Url.objects.filter(id=(url_id := stable_id(address))).first() or Url(address=address)
    return Takedowns().covering(url, dict(content.documents_of([url_id])).get(url_id))


def _checked(url: str, phrase: str, reason: str, viewer: Viewer) -> dict[str, str]:
    if bool(url) == bool(phrase):
        raise InputError("a takedown needs either a URL or a phrase")
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"a takedown needs a reason, of up to {LONGEST_REASON:,} characters")
    if phrase and (len(phrase) > LONGEST_PHRASE or STOP_WORDS.issuperset(terms_of(phrase))):
        raise InputError(f"the phrase must have a word that is no stop word, and at most {LONGEST_PHRASE} characters")
    if "*" in (start := url.removesuffix("*")):
        raise InputError("a * may stand only at the end of the URL")
    return {"url": url and address_of(start, viewer) + url[len(start) :], "phrase": phrase, "reason": reason}


def _shown_pages_under(takedown: Takedown) -> set[int]:
    """The database and the index give the candidates, and the rule that every later write meets decides."""
    if takedown.url:
        start = any_spelling(takedown.url).removesuffix("*").removesuffix("/")
        near = Q(address__contains=start) | Q(link__icontains=start.partition("/")[0])
    else:
        BacklogWorker().catch_up()
        indexer.catch_up()
        terms = terms_of(takedown.phrase)
        somewhere = all_of(any_of(Term(field, term) for field in ("exact", "aside")) for term in terms)
        found = with_index(lambda reader: reader.scores(somewhere, reader.size or 1), OPERATOR)
        authors = Page.objects.values_list("author", flat=True).distinct()
        near = Q(id__among=found) | Q(page__author__in=[each for each in authors if set(terms) <= set(terms_of(each))])
    covers, covered = Takedowns([takedown]).covering, set[int]()
    for urls in bulk.batches(list(Url.objects.filter(near, state__in=SHOWN).only("address", "link", "site")), 200):
        documents = dict(content.documents_of([url.id for url in urls])) if takedown.phrase else {}
        covered.update(url.id for url in urls if covers(url, documents.get(url.id)))
    return covered


def _clear_other_text(takedown: Takedown, addresses: list[str]) -> None:
    """The pages' own words leave the index and the word lists with them."""
    own = Takedowns([takedown])
    pages_taken_down.send(sender=None, addresses=addresses, takedowns=own)
    query_counts.forget(own, addresses)
    own.delete_forbidden(MissedWord.objects.all(), "word")
    own.delete_forbidden(CrawlRun.objects.exclude(word="").exclude(state=CrawlRun.State.RUNNING), "word")
    if takedown.phrase and not takedown.site:
        listed, words = Word.objects.filter(listed=True), set(key_of(takedown.phrase).split())
        dictionary.remove_words(word.id for word in listed if own.forbid(word.text) or key_of(word.text) in words)
        quoting = Link.objects.filter(mentions__icontains=max(takedown.phrase.split(), key=len))
        Url.objects.filter(id__in=quoting.values("source")).update(links_pending=True)


def _refresh() -> None:
    refresh.refresh_all()
    reports.take_snapshot(final=True)

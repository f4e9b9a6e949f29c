"""A source whose documents have a key apart from their link, and readers of their own."""

import pytest

from searchsite.corpus.access.visibility import sources
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SiteKind, State
from searchsite.corpus.viewers import OPERATOR, STRANGER, Viewer
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from searchsite.sources import synchronize
from searchsite.text.documents import Block, Document, Mention
from tests.support.web_server import filler

ROOT = "https://tickets.example/"
ANN, BOB = Viewer(True, frozenset({"it"}), name="ann"), Viewer(True, frozenset({"hr"}), name="bob")
READERS = {"open": None, "it": ["group:it"], "both": ["group:it", "user:bob"], "nobody": []}


class Tickets:
    def __init__(self, readers):
        self._readers = readers

    def changes(self):
        for name, readers in self._readers.items():
            document = Document(name, [Block("text", f"printer jam{name} {filler(name)}")], lang="en")
            document.links = {ROOT + "open": [Mention(text=f"about{name}")]}
            link = f"https://desk.example/?ticket={name}"
            yield Outcome(ROOT + name, State.INDEXED, document=document, link=link, readers=readers)

    def keys(self):
        return [ROOT + name for name in self._readers]


@pytest.fixture
def desk(orbweave):
    site = registry.add(Site(seed=ROOT, kind=SiteKind.OWNER))
    synchronize(site, Tickets(READERS))
    refresh_all()
    return site


def found(viewer):
    answer = engine.search("printer", viewer=viewer)
    assert answer.total == len(answer.results) == sum(source.pages for source in sources(viewer))
    return sorted(result.title for result in answer.results)


def test_a_document_is_seen_by_those_whom_both_its_site_and_its_readers_allow(desk):
    assert list(map(found, (STRANGER, ANN, BOB))) == [["open"], ["both", "it", "open"], ["both", "open"]]
    assert found(OPERATOR) == sorted(READERS)
    registry.change(desk, {"visible": "hr"})
    assert list(map(found, (STRANGER, ANN, BOB))) == [[], [], ["both", "open"]]


def test_fewer_readers_and_a_deletion_hold_before_the_index_has_caught_up(desk):
    synchronize(desk, Tickets({"open": ["user:ann"], "both": ["user:bob"]}))
    assert list(map(found, (STRANGER, ANN, BOB, OPERATOR))) == [[], ["open"], ["both"], ["both", "open"]]
    assert (engine.suggest("jami", ANN), engine.suggest("jamb", BOB)) == ([], ["jamboth"])


def test_a_result_opens_at_its_link_and_gets_no_link_text_from_a_document_with_readers(desk):
    [result] = engine.search("jamopen").results
    assert (result.url, result.link) == (ROOT + "open", "https://desk.example/?ticket=open")
    assert engine.search("aboutit", mend=False).total == 0

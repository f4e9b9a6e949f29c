"""Random overlapping sites, visibilities, redirects, outages, saves and crawls, against a plain statement of who sees
what and of what may be deleted."""

import random

import pytest

from searchsite.corpus.access.visibility import visible_to
from searchsite.corpus.models import Holding
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import OPERATOR, STRANGER, Viewer
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from tests.corpus.frontier.by_hand import HandFedHost, login_wall, redirect, refusal, stored
from tests.support.corpus import ORIGIN
from tests.support.web_server import page_html

FOLDERS = {"/": ["/docs/", "/hr/"], "/docs/": [], "/hr/": ["/hr/pay/"], "/hr/pay/": []}
VISIBILITIES = ["public", "public", "users", "hr", "board"]
VIEWERS = [STRANGER, Viewer(True), Viewer(True, frozenset({"hr"})), Viewer(True, frozenset({"board"})), OPERATOR]
BAD_ANSWERS = [
    refusal(503),
    refusal(404),
    refusal(403),
    login_wall,
    *(redirect(to, status) for to in ("/", "/docs/", "/login", "https://status.example.org/") for status in (301, 302)),
    lambda ticket: "<title>For sale</title>" + page_html(f"parked {ticket.url}"),
]


def paths_of(addresses):
    return {address.removeprefix(ORIGIN) for address in addresses}


class World(HandFedHost):
    def __init__(self, chance):
        super().__init__()
        self.chance, self.visible = chance, {}  # by a site's folder
        for folder, inner in FOLDERS.items():
            self.folder(folder, 7, inner)
        self.pages = set(self.answers)
        self.answers |= {"/login": login_wall, "https://status.example.org/": page_html("Back soon")}
        self.good = dict(self.answers)

    # The plain statement.

    def may_see(self, viewer, path):
        """The innermost restricted site around a page decides."""
        restricted = [each for each, visible in self.visible.items() if path.startswith(each) and visible != "public"]
        return not restricted or viewer.may_see(self.visible[max(restricted, key=len)])

    def a_crawl_may_delete(self, path, held):
        """A page that answers badly, unless that is so for most of a site that holds it."""
        bad = {each for each in self.pages if self.answers[each] is not self.good[each]}
        is_most = [len(own & bad) > max(len(own) / 2, 5) for own in held.values() if path in own]
        return path in bad and not any(is_most)

    # The steps. Each returns the pages that it may delete.

    def add_a_site(self):
        if free := sorted(FOLDERS.keys() - self.visible.keys()):
            self.answers = dict(self.good)  # a site with no pages may follow its seed
            folder = self.chance.choice(free)
            self.visible[folder] = self.chance.choice(VISIBILITIES)
            self.crawl(self.add(folder, visible=self.visible[folder]))
        return set()

    def remove_a_site(self):
        site = self.sites.pop(self.chance.randrange(len(self.sites)))
        own = paths_of(site.holdings.values_list("url__address", flat=True))
        others = paths_of(Holding.objects.exclude(site=site).values_list("url__address", flat=True))
        registry.remove(site)
        return own if self.visible.pop(site.seed.removeprefix(ORIGIN)) != "public" else own - others

    def change_who_sees_a_site(self):
        site, visible = self.chance.choice(self.sites), self.chance.choice(VISIBILITIES)
        self.visible[site.seed.removeprefix(ORIGIN)] = visible
        registry.change(site, {"visible": visible})
        return set()

    def save_a_site(self):
        options = self.chance.choice([{}, {"name": "Renamed"}, {"exclude": "*.zip"}, {"depth": 30}])
        registry.change(self.chance.choice(self.sites), options)
        return set()

    def break_a_folder(self):
        folder, bad = self.chance.choice(list(FOLDERS)), self.chance.choice(BAD_ANSWERS)
        paths = [folder] if self.chance.random() < 0.5 else [path for path in self.pages if path.startswith(folder)]
        self.answers = self.good | dict.fromkeys(paths, bad)
        return self.crawl_a_site() | self.crawl_a_site()

    def crawl_a_site(self):
        held = {site: paths_of(site.holdings.values_list("url__address", flat=True)) & stored() for site in self.sites}
        held = {site: {path for path in own if not self.is_anothers(site, path)} for site, own in held.items()}
        self.crawl(self.chance.choice(self.sites))
        return {path for path in self.pages if self.a_crawl_may_delete(path, held)}

    def is_anothers(self, site, path):
        own = site.seed.removeprefix(ORIGIN)
        guards = [each for each, visible in self.visible.items() if path.startswith(each) and visible != "public"]
        return any(each != own and (self.visible[own] == "public" or len(each) > len(own)) for each in guards)

    def step(self):
        steps = [self.add_a_site, self.remove_a_site, self.change_who_sees_a_site, self.save_a_site]
        steps += [self.break_a_folder, self.crawl_a_site]
        return self.chance.choices(steps, [3, 1, 3, 2, 4, 2])[0] if self.sites else self.add_a_site


def found_by(viewer):
    answer = engine.search("wombat", limit=100, viewer=viewer)
    assert answer.total == len(answer.results)
    return paths_of(result.url for result in answer.results)


@pytest.mark.parametrize("seed", range(4))
def test_nobody_sees_more_than_they_may_and_nothing_good_is_deleted(new_installation, seed):
    new_installation("postgresql" if seed == 0 else "sqlite")
    world = World(random.Random(seed))
    for number in range(16):
        before, step = stored() & world.pages, world.step()
        may_go = step()
        assert before - stored() <= may_go, (number, step.__name__)
        if world.chance.random() < 0.5:  # else the index lags
            refresh_all()
        for viewer in VIEWERS:
            in_the_database = paths_of(visible_to(viewer).filter(state__in=SHOWN).values_list("address", flat=True))
            assert found_by(viewer) <= in_the_database, (number, step.__name__)
            assert all(world.may_see(viewer, path) for path in in_the_database), (number, step.__name__)

    world.answers = world.good
    if world.sites:
        world.crawl()
    refresh_all()
    in_some_site = {path for path in world.pages if any(map(path.startswith, world.visible))}
    for viewer in VIEWERS:
        assert found_by(viewer) == {path for path in in_some_site if world.may_see(viewer, path)}

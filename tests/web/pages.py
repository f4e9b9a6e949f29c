"""What the tests of the site search in."""

import io
import json

from searchsite.corpus.models import Site, SiteStatus
from searchsite.sources.owners.site_file import SiteFile
from searchsite.sources.owners.site_import import import_site
from tests.support.corpus import store
from tests.support.web_server import filler, page_html


def store_texts(texts):
    """Each page's title is its path."""
    store({path: text and page_html(path, text, title=path.strip("/")) for path, text in texts.items()})


def store_shore():
    store_texts({"/otter": "The otter eats a crab. The otter swims.", "/kelp": "An otter sleeps in the kelp forest."})


def idle_site(seed="http://127.0.0.1:9/", **options):
    """For tests that run no worker, so that nothing is ever asked of it."""
    status = {field.name: options.pop(field.name) for field in SiteStatus._meta.fields if field.name in options}
    site = Site.objects.create(seed=seed, **options)
    vars(site.status).update(status)
    site.status.save()
    return site


def owners_file(site, pages):
    """`pages` maps a path to the fields of its line."""
    lines = [{"url": site + path, "title": path, "text": filler(site + path)} | each for path, each in pages.items()]
    closing = {"format": "orbweave-site", "version": 1, "site": site, "pages": len(pages)}
    return "".join(json.dumps(line) + "\n" for line in [*lines, closing]).encode()


def store_news():
    stories = {
        "https://courier.example/": {"storm": ("Storm closes the harbour", 1), "seal": ("Seal pups are counted", 3)},
        "https://herald.example/": {"ferry": ("Ferry returns to the harbour", 2)},
    }
    for site, articles in stories.items():
        pages = {
            path: {"kind": "news", "title": title, "published": f"2025-03-0{day}T08:30:00Z"}
            for path, (title, day) in articles.items()
        }
        import_site(SiteFile.check(io.BytesIO(owners_file(site, pages)), "the news"))

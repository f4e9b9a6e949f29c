from searchsite.corpus.models.installation import Backlog, Change, Installation
from searchsite.corpus.models.pages import Fingerprint, Host, HostLink, Link, Page, Url
from searchsite.corpus.models.sites import Site, SiteFrame, SiteUrl
from searchsite.corpus.models.words import Word, WordUrl

__all__ = [
    "Backlog",
    "Change",
    "Fingerprint",
    "Host",
    "HostLink",
    "Installation",
    "Link",
    "Page",
    "Site",
    "SiteFrame",
    "SiteUrl",
    "Url",
    "Word",
    "WordUrl",
]

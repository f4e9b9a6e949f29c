from searchsite.corpus.models.frontier import PendingRemoval, SiteUrl
from searchsite.corpus.models.installation import Backlog, Change, Installation
from searchsite.corpus.models.pages import EditionKey, Fingerprint, Grant, Host, HostLink, Link, Page, Url
from searchsite.corpus.models.sites import AccessList, Holding, Site, SiteFrame, SiteStatus
from searchsite.corpus.models.takedowns import Takedown
from searchsite.corpus.models.words import Word, WordUrl

__all__ = [
    "AccessList",
    "Backlog",
    "Change",
    "EditionKey",
    "Fingerprint",
    "Grant",
    "Holding",
    "Host",
    "HostLink",
    "Installation",
    "Link",
    "Page",
    "PendingRemoval",
    "Site",
    "SiteFrame",
    "SiteStatus",
    "SiteUrl",
    "Takedown",
    "Url",
    "Word",
    "WordUrl",
]

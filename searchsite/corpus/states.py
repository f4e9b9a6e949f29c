"""The corpus's vocabulary. These values are stored, so none may be renamed."""

from django.db.models import TextChoices

from searchsite.text import documents


class State(TextChoices):
    INDEXED = "indexed"
    QUEUED = "queued"
    DUPLICATE = "duplicate"
    REDIRECT = "redirect"
    GONE = "gone"
    FAILED = "failed"
    BLOCKED = "blocked"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"
    HIDDEN = "hidden"  # its text is kept, and shown to nobody


SHOWN = (State.INDEXED, State.DUPLICATE)
STORED = (*SHOWN, State.HIDDEN)  # the states in which a URL has a Page
ORIGINALS = (State.INDEXED, State.HIDDEN)  # stored, and no copy


class SiteKind(TextChoices):
    GENERAL = "general"
    NEWS = "news"
    OWNER = "owner", "Supplied by its owner"
    LOOKUP = "lookup", "Unlisted: holds what an on-demand crawl found"
    SOURCE = "source", "A source that lists its documents"
    PUSH = "push", "A source whose documents are pushed"


CRAWLED = (SiteKind.GENERAL, SiteKind.NEWS)
TYPED_KINDS = (*CRAWLED, SiteKind.OWNER)  # the others follow from a seed, or from a search
SCHEDULED = (*CRAWLED, SiteKind.SOURCE)


PUBLIC, USERS, PRIVATE = "public", "users", "private"  # any other value of a site's `visible` names groups


class Permissions(TextChoices):
    SITE = "site", "All who may see the site"
    SOURCE = "source", "Of those, whom the source lets read it"


class Render(TextChoices):
    AUTO = "auto", "Pages that are empty without scripts"
    ALWAYS = "always", "Every page"
    NEVER = "never", "None"


class Noindex(TextChoices):
    OBEY = "obey", "Leave them out"
    IGNORE = "ignore", "Index them: the site is ours"


class Role(TextChoices):
    """What a URL is fetched for."""

    PAGE = "page"
    LISTING = "listing", "Sitemap or feed"
    PROBE = "probe", "A path that cannot exist"
    CHECK = "check", "Link check"


class Via(TextChoices):
    """How a site came to a URL."""

    SEED = "seed"
    LINK = "link"
    LISTING = "listing"


class LinkKind(TextChoices):
    LINK = "link"
    NOFOLLOW = "nofollow"
    REDIRECT = "redirect"
    RELATED = documents.RELATED, "Frame or canonical URL"
    FEED = documents.FEED
    IMAGE = "image"


VISIBLE_LINKS = (LinkKind.LINK, LinkKind.NOFOLLOW)


class Reading(TextChoices):
    """How a page is read, which depends on the kinds of site that hold it."""

    PAGE = "page"
    ARTICLE = "article", "As an article, or not at all"
    EITHER = "either", "As an article if it is one, else as a page"

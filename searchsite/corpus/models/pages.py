from django.db import models
from django.db.models import DO_NOTHING, Q

from searchsite.corpus.document_urls import url_of
from searchsite.corpus.states import LinkKind, State


class Host(models.Model):
    id = models.BigIntegerField(primary_key=True)  # stable_id(name)
    name = models.CharField(max_length=300)
    pages = models.IntegerField(default=0)
    links_in = models.IntegerField("links from other hosts", default=0)
    links_out = models.IntegerField("links to other hosts", default=0)
    hosts_in = models.IntegerField("hosts that link here", default=0)
    hosts_out = models.IntegerField("hosts linked to", default=0)
    turns = models.IntegerField(default=0, help_text="URLs queued by crawls of scope web, where hosts take turns.")
    next_request_at = models.FloatField(default=0, help_text="Unix time: the pace that crawls share.")
    paused_until = models.FloatField(default=0, db_index=True, help_text="Unix time: the host sent Retry-After.")

    class Meta:
        indexes = (models.Index(fields=["-hosts_in"], name="host_most_linked"),)

    def __str__(self) -> str:
        return self.name


class HostLink(models.Model):
    source = models.ForeignKey(Host, DO_NOTHING, related_name="+", db_index=False)
    target = models.ForeignKey(Host, DO_NOTHING, related_name="+")
    links = models.IntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["source", "target"], name="one_row_a_host_pair"),)

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"


class Url(models.Model):
    """A document's key, or an address that is linked to, with what it last answered. Sites share it."""

    id = models.BigIntegerField(primary_key=True)  # stable_id(address)
    address = models.TextField()
    link = models.TextField(blank=True, default="")  # where people open it, if not at its address
    link_id = models.BigIntegerField(null=True, editable=False)  # the id that a page at its link would have
    host = models.ForeignKey(Host, DO_NOTHING, related_name="+", db_index=False)
    # The site that it belongs to, which gives it its readers, its source and its boost.
    site = models.ForeignKey("Site", DO_NOTHING, null=True, blank=True, related_name="documents", db_index=False)
    state = models.CharField(max_length=10, choices=State, default=State.UNKNOWN)
    reason = models.TextField(blank=True, default="")
    reason_code = models.CharField(max_length=24, blank=True, default="")  # see reasons.py
    status = models.SmallIntegerField(null=True, blank=True)
    target = models.ForeignKey(
        "self", DO_NOTHING, null=True, blank=True, related_name="aliases", db_index=False,
        help_text="Where it redirects to, or the page that it is a copy of.",
    )  # fmt: skip
    title = models.TextField(blank=True, default="")
    children = models.IntegerField(default=0)
    fetched_at = models.DateTimeField(null=True, blank=True)
    failures = models.IntegerField(default=0, help_text="Attempts in a row that gave no usable answer.")
    etag = models.TextField(blank=True, default="")
    last_modified = models.TextField(blank=True, default="")
    extractor = models.CharField(max_length=20, blank=True, default="", help_text="Its version, and the reading.")
    body_digest = models.BigIntegerField(default=0)
    digest = models.BigIntegerField(default=0, help_text="Of what was extracted.")
    barren = models.BooleanField(default=False, help_text="Its text adds nothing to that of similar URLs.")
    links_pending = models.BooleanField(default=False, help_text="Its targets lack its link text in the index.")
    election_pending = models.BooleanField(default=False, help_text="It stands in as the original of many copies.")
    family_id = models.BigIntegerField(null=True, blank=True, help_text="Shared with its versions and translations.")
    version = models.TextField(blank=True, default="", help_text="Of its manual, as its address names it.")

    class Meta:
        verbose_name = "page"
        indexes = (
            models.Index(fields=["state", "id"], name="url_state"),
            models.Index(fields=["site", "state"], name="url_site", condition=Q(site__isnull=False)),
            models.Index(fields=["link_id"], name="url_link", condition=Q(link_id__isnull=False)),
            models.Index(fields=["target"], name="url_aliases", condition=Q(target__isnull=False)),
            models.Index(fields=["id"], name="url_links_pending", condition=Q(links_pending=True)),
            models.Index(fields=["id"], name="url_election_pending", condition=Q(election_pending=True)),
            models.Index(fields=["family_id"], name="url_family", condition=Q(family_id__isnull=False)),
        )

    def __str__(self) -> str:
        return self.address

    @property
    def opens_at(self) -> str:
        return url_of(self.address, self.link)


class Page(models.Model):
    """The stored text of a URL."""

    url = models.OneToOneField(Url, DO_NOTHING, primary_key=True, related_name="page")
    kind = models.CharField(max_length=10)
    lang = models.CharField(max_length=3)
    author = models.TextField(blank=True)
    published = models.DateTimeField(null=True)
    first_stored_at = models.DateTimeField()
    stored_at = models.DateTimeField()
    length = models.IntegerField(help_text="Words in the title and the visible text.")
    canonical_id = models.BigIntegerField(null=True)
    unavailable_after = models.DateTimeField(null=True)
    frame_pending = models.BooleanField(default=True, help_text="Not yet compared with what its site repeats.")
    heading = models.TextField(blank=True)
    version = models.TextField(blank=True, default="")  # as the page declares it
    sketch = models.BinaryField()
    content = models.BinaryField()  # see writing/content.py; last, so that SQLite reaches the rest without it

    class Meta:
        indexes = (
            models.Index(fields=["canonical_id"], name="page_canonical", condition=Q(canonical_id__isnull=False)),
            models.Index(
                fields=["unavailable_after"], name="page_expiry", condition=Q(unavailable_after__isnull=False)
            ),
            models.Index(fields=["url"], name="page_frame_pending", condition=Q(frame_pending=True)),
        )

    def __str__(self) -> str:
        return str(self.url)


class Grant(models.Model):
    """Narrows who sees a document, beside its site. A viewer must be all of its required principals, and one of
    the others if it has any."""

    url = models.ForeignKey(Url, DO_NOTHING, related_name="grants", db_index=False)
    principal = models.TextField()  # user:NAME, group:NAME, acl:ID, or site:ID for those who may see that site
    required = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["url", "principal"], name="one_grant_a_principal"),)

    def __str__(self) -> str:
        return f"{self.url} for {self.principal}"


class Fingerprint(models.Model):
    """Pages that share a key may be copies of each other."""

    key = models.BigIntegerField(db_index=True)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="+")

    def __str__(self) -> str:
        return f"{self.key:x}"


class EditionKey(models.Model):
    """Pages that share a key may be versions or translations of each other."""

    key = models.BigIntegerField(db_index=True)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="+")

    def __str__(self) -> str:
        return f"{self.key:x}"


class Link(models.Model):
    """All the links from one page to one URL."""

    source = models.ForeignKey(Url, DO_NOTHING, related_name="links", db_index=False)
    target = models.ForeignKey(Url, DO_NOTHING, related_name="inbound", db_index=False)
    kind = models.CharField(max_length=10, choices=LinkKind)
    mentions = models.TextField(blank=True, help_text="JSON: the fragment, text and block of each.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["target", "source"], name="one_row_a_link"),)
        indexes = (models.Index(fields=["source"], name="link_source"),)

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"

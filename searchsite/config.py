"""What an operator can set. Each field is the environment variable ORBWEAVE_<FIELD>.

Every process loads this. pydantic-settings would cost each one 0.12 s and 9 MB, which is 30% of a command's start.
"""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_data_path

from searchsite.errors import InputError

ROOT = Path(__file__).parent.parent
ORIGIN = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?/?")
PUBLIC_URL = re.compile(ORIGIN.pattern.removesuffix("/?") + r"(?:/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?")
ISSUER = re.compile(ORIGIN.pattern.removesuffix("/?") + r"(?:/(?!\.well-known)[^/?#\s]*)*")
LOGO_TYPES = {
    ".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp",
}  # fmt: skip
SWITCH = {"on": True, "1": True, "true": True, "yes": True, "off": False, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class RankWeights:
    """The stored rank of a word on a page."""

    matches: float = 1.0
    children: float = 0.1
    frequency: float = 2.0


@dataclass(frozen=True)
class SearchWeights:
    """The order `best`. docs/reference/ranking.md says what each one gives."""

    # BM25F: what one occurrence is worth in each field, how soon more stop helping, and how length counts.
    text: float = 1.0
    title: float = 2.0
    headings: float = 2.0
    link_text: float = 3.0
    saturation: float = 2.0
    length_penalty: float = field(default=0.5, metadata={"most": 10})  # a power: much more would overflow
    stop_word: float = 0.1
    # Added to it.
    exact: float = 0.1
    aside: float = 0.03
    identifier: float = 0.25
    definition: float = 0.7
    partial_definition: float = 0.2
    link_name: float = 0.9
    whole_title: float = 1.5
    phrase: float = 0.15
    nearness: float = 0.05
    # The sum is then multiplied by 1 + weight × signal, for each of these.
    coverage: float = 0.5
    stored_rank: float = 0.01
    inbound_links: float = 0.02
    host_links_in: float = 0.02
    host_links_out: float = 0.005
    shallowness: float = 0.01
    parts: float = 0.5  # one more field of BM25F
    # Added for a question, as shares of the best score so far.
    passage: float = 0.6
    meaning: float = 1.5
    sentence: float = 0.15
    # The whole is multiplied by up to 1 + this, for a page that everyone chooses.
    chosen: float = 1.5
    # And by this, for a page that is not in the current release of its manual, or in the one that the query names.
    other_release: float = 0.5


def default_home() -> Path:
    return ROOT / "data" if (ROOT / "scrapy.cfg").exists() else user_data_path("orbweave")


@dataclass(frozen=True)
class Config:
    home: Path = field(default_factory=default_home)
    secret_key: str = field(default="", repr=False)
    public_url: str = ""
    allowed_hosts: tuple[str, ...] = ()
    trusted_proxy: str = ""
    embed_origins: tuple[str, ...] = ()
    login_required: bool = False
    signup: bool = False
    rate_limits: bool = True
    pages_per_word: int = 10
    rank_weights: RankWeights = RankWeights()
    search_weights: SearchWeights = SearchWeights()
    folders: tuple[str, ...] = ()
    allowed_networks: tuple[str, ...] = ()
    revisit_min_seconds: float = 15 * 60
    revisit_max_seconds: float = 30 * 24 * 3600
    crawls_at_once: int = 2
    lookups_at_once: int = 2
    lookup_queue: int = 20
    lookup_pages_per_site: int = 1000
    query_log: bool = True
    query_log_days: int = 90
    embeddings: str = ""
    embeddings_model: str = ""
    embeddings_key: str = field(default="", repr=False)
    embeddings_languages: tuple[str, ...] = ()
    embeddings_query_prefix: str = ""
    embeddings_passage_prefix: str = ""
    cross_encoder: str = ""
    llm: str = ""
    llm_model: str = ""
    llm_key: str = field(default="", repr=False)
    llm_seconds: float = 45
    name: str = "Orbweave"
    logo: str = ""
    user_header: str = ""
    groups_header: str = ""
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: str = field(default="", repr=False)
    oidc_groups_claim: str = "groups"
    oidc_allow: str = ""
    opensearch_shards: int = 0
    opensearch_replicas: int = 1
    opensearch_ca_file: str = ""

    def __post_init__(self) -> None:
        if not 1 <= self.pages_per_word <= 100:
            raise InputError(f"ORBWEAVE_PAGES_PER_WORD must be from 1 to 100, not {self.pages_per_word}")
        if not 1 <= self.query_log_days <= 1000:
            raise InputError(f"ORBWEAVE_QUERY_LOG_DAYS must be from 1 to 1,000, not {self.query_log_days}")
        if self.llm and not self.llm.startswith(("http://", "https://")):  # not quoted: it may hold a password
            raise InputError("ORBWEAVE_LLM must be a server's URL, like http://localhost:11434/v1")
        if not 1 <= self.llm_seconds <= 600:
            raise InputError(f"ORBWEAVE_LLM_SECONDS must be from 1 to 600, not {self.llm_seconds:g}")
        if self.opensearch_shards > 1024:
            raise InputError(f"ORBWEAVE_OPENSEARCH_SHARDS must be at most 1,024, not {self.opensearch_shards}")
        if self.opensearch_ca_file and not Path(self.opensearch_ca_file).is_file():
            raise InputError(f"ORBWEAVE_OPENSEARCH_CA_FILE: there is no file {self.opensearch_ca_file!r}")
        if self.public_url and not PUBLIC_URL.fullmatch(self.public_url):
            examples = "https://search.example.org or https://example.org/find"
            raise InputError(f"ORBWEAVE_PUBLIC_URL must be like {examples}, not {self.public_url!r}")
        if self.logo and Path(self.logo).suffix.lower() not in LOGO_TYPES:
            raise InputError(f"ORBWEAVE_LOGO must be a file that ends in {', '.join(LOGO_TYPES)}, not {self.logo!r}")
        self._check_sign_on()
        # The server compares this with a connection's address as text, so a name or a network would match none.
        if self.trusted_proxy not in ("", "*") and not _is_address(self.trusted_proxy):
            raise InputError(f"ORBWEAVE_TRUSTED_PROXY must be one IP address or *, not {self.trusted_proxy!r}")
        for origin in self.embed_origins:
            if origin != "*" and not ORIGIN.fullmatch(origin.lower()):
                raise InputError(f"ORBWEAVE_EMBED_ORIGINS: {origin!r} is neither * nor like https://docs.example.org")
        for network in self.allowed_networks:
            try:
                ip_network(network, strict=False)
            except ValueError:
                raise InputError(f"ORBWEAVE_ALLOWED_NETWORKS: {network!r} is no network like 10.0.0.0/8") from None

    def _check_sign_on(self) -> None:
        for setting, header in (("USER_HEADER", self.user_header), ("GROUPS_HEADER", self.groups_header)):
            # The server drops a header with an underscore, since WSGI could not tell X_User from X-User.
            if not re.fullmatch(r"[A-Za-z0-9-]*", header):
                raise InputError(f"ORBWEAVE_{setting} must be like X-User, with no underscore, not {header!r}")
        if self.groups_header and not self.user_header:
            raise InputError("ORBWEAVE_GROUPS_HEADER needs ORBWEAVE_USER_HEADER")
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise InputError("ORBWEAVE_OIDC_ISSUER and ORBWEAVE_OIDC_CLIENT_ID need each other")
        if self.oidc_issuer and not ISSUER.fullmatch(self.oidc_issuer):
            example = "https://login.example.org/realms/staff"
            raise InputError(f"ORBWEAVE_OIDC_ISSUER must be like {example}, not {self.oidc_issuer!r}")

    def trusts(self, peer: str | None) -> bool:
        """Whether the headers of a connection from this address are the proxy's."""
        return bool(self.trusted_proxy) and self.trusted_proxy in ("*", peer)

    @property
    def path_prefix(self) -> str:
        """Such as "/find", or empty."""
        return urlsplit(self.public_url).path.rstrip("/")


def _is_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


@cache
def config() -> Config:
    return read_config(os.environ)


def read_config(environment: Mapping[str, str]) -> Config:
    defaults = Config()
    changes = {}
    for setting in fields(Config):
        name = f"ORBWEAVE_{setting.name.upper()}"
        if text := environment.get(name, "").strip():
            changes[setting.name] = _parse(name, text, getattr(defaults, setting.name), setting.type)
    return replace(defaults, **changes)


def _parse(name: str, text: str, default: Any, kind: object) -> Any:
    if is_dataclass(default):
        return with_weights(default, text, name)
    if kind is bool:
        return parse_switch(name, text)
    if kind is int or kind is float:
        return parse_number(name, text, whole=kind is int)
    if kind is Path:
        return Path(text).expanduser().absolute()
    if kind is str:
        return text
    return tuple(part.strip() for part in text.split(",") if part.strip())


def with_weights(weights: Any, text: str, source: str) -> Any:
    """`weights` with the changes in `text`, which reads like "title=0.5, link_text=1"."""
    known = {weight.name: weight.metadata for weight in fields(weights)}
    for pair in filter(str.strip, text.split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if name not in known:
            raise InputError(f"{source}: there is no weight {name!r}; there are {', '.join(known)}")
        weights = replace(weights, **{name: parse_number(f"{source}: {name}", value, **known[name])})
    return weights


def parse_switch(name: str, text: str) -> bool:
    if text.lower() not in SWITCH:
        raise InputError(f"{name} must be on or off, not {text!r}")
    return SWITCH[text.lower()]


def parse_number(name: str, text: str, *, whole: bool = False, least: float = 0, most: float = 10**9) -> Any:
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise InputError(f"{name} must be a {'whole ' * whole}number from {least:,} to {most:,}, not {text!r}")
    return number

"""A site's options as they are typed, checked in one place for the spiders, the dashboard and the admin."""

import os
import re
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from searchsite.config import parse_number, parse_switch
from searchsite.corpus.models.sites import (
    FROM_ENVIRONMENT,
    MAX_BOOST,
    MAX_CONCURRENCY,
    MAX_DELAY,
    MAX_NAME_LENGTH,
    MIN_BOOST,
)
from searchsite.corpus.states import PRIVATE, PUBLIC, USERS, Noindex, Permissions, Render
from searchsite.errors import InputError
from searchsite.text.analysis.tokens import clean
from searchsite.text.inputs.files import read_text
from searchsite.text.inputs.groups import items_of, join_groups, unquoted
from searchsite.text.urls import MAX_URL_LENGTH, canonical
from searchsite.text.urls.scope import SCOPES

HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[ -~]+", re.ASCII)


def choice(name: str, text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {text!r}")
    return text.lower()


def variable_of(text: str) -> str:
    """The environment variable that `env:NAME` stands for; empty for any other text."""
    return f"ORBWEAVE_CREDENTIAL_{found[1]}" if (found := FROM_ENVIRONMENT.fullmatch(text)) else ""


# The parsers of secrets never repeat the value in an error.
def auth(text: str, name: str = "auth") -> str:
    if text and ":" not in text:
        raise InputError(f"{name} must look like user:password")
    return text


def login_as(text: str) -> str:
    if text and not auth(text, "login_as").partition(":")[2]:
        raise InputError("login_as needs the password after the colon")
    return text


def header(text: str) -> str:
    if text and not HEADER.fullmatch(text):
        raise InputError("header must look like 'Name: value', in ASCII on one line")
    return text


def cookie(text: str) -> str:
    if text and not variable_of(text) and not ("=" in text and text.isascii() and text.isprintable()):
        raise InputError("cookie must look like name=value, in ASCII on one line")
    return text


def proxy(text: str) -> str:
    try:
        parts = urlsplit(text)
        is_url = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_url = False
    if text and not variable_of(text) and not is_url:
        raise InputError("proxy must look like http://host:3128")
    return text


def login(text: str) -> str:
    """The URL stays as it was typed, since a sign-in form may need parameters that a canonical URL drops."""
    if text and (canonical(text) is None or "@" in urlsplit(text).netloc):
        raise InputError("login must be the URL of the sign-in form, like https://wiki.example.org/login")
    return text


def web_address(name: str, text: str) -> str:
    """It stays as it was typed, and is shown to visitors."""
    is_plain = text.isprintable() and len(text) <= MAX_URL_LENGTH and re.match(r"(?i)https?://[^@/]+(?:/|$)", text)
    if text and not (is_plain and canonical(text)):
        raise InputError(f"{name} must be an http or https URL with no password, like https://files.example.org/team/")
    return text.replace(" ", "%20")


def branch(text: str) -> str:
    if text and not re.fullmatch(r"(?![-/])[^\s~^:?*\[\\\0]+", text):
        raise InputError(f"branch must be a branch's name, like main, not {text[:100]!r}")
    return text


def ssh_key(text: str) -> str:
    if text and not variable_of(text) and not re.match(r"-----BEGIN [A-Z ]*PRIVATE KEY-----", text):
        raise InputError("ssh_key must look like a private key, which starts with -----BEGIN")
    return text.replace("\r", "").strip()


def single_pages(text: str) -> str:
    urls = {typed: canonical(typed) for typed in text.split()}
    if wrong := next((typed for typed, url in urls.items() if not url), None):
        raise InputError(f"also must be http or https URLs, separated by spaces, not {wrong[:100]!r}")
    return " ".join(dict.fromkeys(filter(None, urls.values())))


def source_name(text: str) -> str:
    if len(text := clean(text)) > MAX_NAME_LENGTH or '"' in text:
        raise InputError(f"name must have at most {MAX_NAME_LENGTH} characters, and no double quote")
    return text


def visible(text: str) -> str:
    """An empty value is refused: a variable that a script left unset must not make a site public."""
    items = {item for each in items_of(text) if (item := each if '"' in each and each.isprintable() else clean(each))}
    keywords = items & {PUBLIC, USERS, PRIVATE}
    if keywords and len(items) == 1:
        return keywords.pop()
    if keywords or not (names := {name for item in items if (name := unquoted(item))}):
        raise InputError(f"visible must be {PUBLIC}, {USERS}, {PRIVATE}, or groups separated by commas, not {text!r}")
    if len(names) > 1 and any(re.fullmatch("(?i)(ou|dc)=[^,]*", name) for name in names):  # everyone has DC=org
        raise InputError('visible: put a name that has commas in double quotes, like "CN=hr,DC=example,DC=org"')
    return join_groups(names)


def selectors(name: str, text: str) -> str:
    try:
        if text := clean(text):
            LexborHTMLParser("").css(text)
    except SelectolaxError:
        raise InputError(f"{name} must be CSS selectors, like 'main, .article', not {text!r}") from None
    return text


def certificate(pem: str, name: str = "ca") -> str:
    pem = "\n".join(re.findall(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", pem)) or pem
    try:
        if pem:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, TypeError, ValueError):
        raise InputError(f"{name} is not a certificate in PEM") from None
    return pem


PARSERS: dict[str, Callable[[str], Any]] = {
    "name": source_name,
    "visible": visible,
    "boost": lambda text: parse_number("boost", text, least=MIN_BOOST, most=MAX_BOOST),
    "depth": lambda text: parse_number("depth", text, whole=True, most=1_000_000),
    "pages": lambda text: parse_number("pages", text, whole=True, least=1),
    "scope": lambda text: choice("scope", text, SCOPES),
    "include": clean,
    "exclude": clean,
    "also": single_pages,
    "delay": lambda text: None if text == "auto" else parse_number("delay", text, most=MAX_DELAY),
    "concurrency": lambda text: parse_number("concurrency", text, whole=True, least=1, most=MAX_CONCURRENCY),
    "topic": lambda text: clean(text)[:200],
    "check_external": lambda text: parse_switch("check_external", text),
    "auth": auth,
    "header": header,
    "cookie": cookie,
    "proxy": proxy,
    "ca": lambda path: path and certificate(read_text(path), path),
    "login": login,
    "login_as": login_as,
    "render": lambda text: choice("render", text, tuple(Render.values)),
    "content": lambda text: selectors("content", text),
    "ignore": lambda text: selectors("ignore", text),
    "link": lambda text: web_address("link", text),
    "permissions": lambda text: choice("permissions", text, tuple(Permissions.values)),
    "branch": branch,
    "endpoint": lambda text: web_address("endpoint", text),
    "ssh_key": lambda text: ssh_key(read_text(text).strip() if os.path.isfile(os.path.expanduser(text)) else text),
    "noindex": lambda text: choice("noindex", text, tuple(Noindex.values)),
}
# A form is given what these files hold: it must not read the server's own.
FORM_PARSERS: dict[str, Callable[[str], Any]] = PARSERS | {"ca": certificate, "ssh_key": ssh_key}
RULES = ("scope", "depth", "include", "exclude", "also")
CONNECTION = ("auth", "header", "cookie", "proxy", "ca", "login", "login_as")
READING = ("render", "content", "ignore", "noindex")
SOURCE = ("name", "visible", "boost")
PACE = ("delay", "concurrency")

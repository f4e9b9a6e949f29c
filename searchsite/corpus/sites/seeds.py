"""From what an operator types to a site's canonical seed."""

import os
import re
import socket
import ssl
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from searchsite.corpus.sites import source_types
from searchsite.corpus.sites.seed_columns import SeedColumns
from searchsite.errors import InputError
from searchsite.text.inputs.files import read_text
from searchsite.text.inputs.lists import parse_seeds
from searchsite.text.urls import MAX_URL_LENGTH, canonical, parts_of

HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:/|$)|[^/]*@)", re.IGNORECASE)
FILE_NAME = re.compile(r"^[./~]|^[^:]*\.(?:txt|csv|tsv|lst|list|seeds|urls)$", re.IGNORECASE)
HANDSHAKE_SECONDS = 3


class Seed(NamedTuple):
    url: str
    auth: str = ""  # user:password, if the URL carried them
    guessed: bool = False  # no scheme was typed
    options: tuple[tuple[str, Any], ...] = ()  # from the other columns of a seed list


class SeedList(list[Seed]):
    summary = ""  # which of a table's other columns were used, and which ignored


def read_seeds(argument: str) -> SeedList:
    """URLs separated by commas, the name of a file of them, or a folder."""
    argument, summary = argument.strip(), ""
    if source_types.PATH.match(argument) and os.path.isdir(os.path.expanduser(argument)):
        seeds = [parse_seed(argument)]
    elif "://" not in argument and argument and (_is_file(argument) or FILE_NAME.search(argument)):
        content = read_text(argument)
        typed, columns = parse_seeds(content, argument), SeedColumns(content, argument)
        seeds = [_from_file(argument, line, text)._replace(options=columns.options_on(line)) for line, text in typed]
        summary = columns.summary
    else:
        seeds = [parse_seed(text) for _, text in parse_seeds(argument)]
    if not seeds:
        raise InputError(f"there are no seeds in {argument!r}")
    merged: dict[str, Seed] = {}
    for seed in seeds:  # a second row for a site must not undo what the first one set
        first = merged.get(seed.url, Seed(seed.url))
        merged[seed.url] = seed._replace(auth=seed.auth or first.auth, options=first.options + seed.options)
        if len({value for name, value in merged[seed.url].options if name == "visible"}) > 1:
            raise InputError(f"{argument}: the rows for {seed.url} differ in who may see it")
    found = SeedList(merged.values())
    found.summary = summary
    return found


def _is_file(name: str) -> bool:
    try:
        return Path(name).expanduser().is_file()
    except (OSError, RuntimeError):
        return False


def _from_file(name: str, line: int, text: str) -> Seed:
    try:
        if not re.search(r"[.:/]|^localhost$", text):  # a stray word would be looked up as a host
            remedies = f'if it is a host, write http://{text}/; in a table, give the seeds\' column the title "url"'
            raise InputError(f"the seed {text!r} is not a URL; {remedies}")
        return parse_seed(text)
    except InputError as error:
        raise InputError(f"{name}, line {line}: {error}") from None


def parse_seed(text: str) -> Seed:
    text = text.strip()
    guessed, shown = False, re.sub(r"(?s)^([\w+.-]+://)?.*@", r"\1", text)[:100]
    if not (parsed := source_types.parse(text)):
        guessed = not HAS_SCHEME.match(text)
        typed = f"https://{text.removeprefix('//')}" if guessed else text
        if not (address := canonical(typed)) or " " in text.partition("/")[0]:
            raise InputError(f"the seed {shown!r} is not an http or https URL, a folder or another known source")
        parsed = address, unquote(urlsplit(typed).netloc.rpartition("@")[0])
    url, credentials = parsed
    if len(url) > MAX_URL_LENGTH:
        raise InputError(f"the seed {shown!r}… is longer than {MAX_URL_LENGTH:,} characters")
    return Seed(url, credentials if ":" in credentials or not credentials else f"{credentials}:", guessed)


def spellings(seed: Seed) -> list[str]:
    """The URLs that the seed may stand for, the likelier first."""
    plain = canonical(seed.url.replace("https:", "http:", 1))
    return [seed.url, plain] if seed.guessed and plain else [seed.url]


def with_scheme(seed: Seed) -> Seed:
    """https, unless the host shows that it does not speak it."""
    if not seed.guessed:
        return seed
    address = parts_of(seed.url).hostname, urlsplit(seed.url).port or 443
    # Nothing is sent over this connection; the crawl's own connections verify the certificate.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        with socket.create_connection(address, HANDSHAKE_SECONDS) as connection:
            context.wrap_socket(connection, server_hostname=address[0]).close()
    except socket.gaierror:
        pass  # a proxy may know the name
    except OSError:
        return seed._replace(url=spellings(seed)[-1], guessed=False)
    return seed._replace(guessed=False)

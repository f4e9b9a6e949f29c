"""Orbweave's Django site: the stored corpus, search over it, and the pages that show it."""

from searchsite.compat.importer import install as _serve_old_names

VERSION = "0.1.0"

_serve_old_names()

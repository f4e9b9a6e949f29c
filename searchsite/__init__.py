"""Orbweave's Django site: the stored corpus, search over it, and the pages that show it."""

VERSION = "0.1.0"

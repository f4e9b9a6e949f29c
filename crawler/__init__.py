"""Orbweave's Scrapy project."""

import searchsite  # noqa: F401 (it serves the old names of both packages)

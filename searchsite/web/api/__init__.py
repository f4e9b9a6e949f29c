"""The JSON API."""

from searchsite.web.api import as_you_type, crawling, pages, searching, written_answers  # noqa: F401 (they add their routes)
from searchsite.web.api.base import api as api

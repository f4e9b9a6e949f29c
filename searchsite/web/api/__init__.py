"""The JSON API."""

# Importing them adds their routes.
from searchsite.web.api import as_you_type, crawling, documents, pages, searching, takedowns, written_answers  # noqa: F401
from searchsite.web.api.base import api as api

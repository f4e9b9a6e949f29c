"""The admin. It stands here, above the models, because its actions start crawls and refill ranks."""

from django.contrib import admin

from searchsite.config import config
from searchsite.web.admin import accounts, curation, groups, pages, runs, sites, words  # noqa: F401 (they register)

admin.site.site_header = admin.site.site_title = f"{config().name} admin"
admin.site.index_title = "Sites, pages and words"

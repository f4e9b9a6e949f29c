"""For the fork server alone. It imports the project and then forgets all settings, so each fork reads its own."""

import gc
import os
import sys
from importlib import import_module

from django.apps import apps
from django.conf import settings
from django.db import connections
from django.utils.functional import empty

from searchsite.config import ROOT, config
from searchsite.startup import load_django
from tests.support.processes import inherited_environment

LIBRARIES = """
    cryptography.fernet django.contrib.auth.admin django.core.management.commands.migrate psycopg2.extras
    scrapy.cmdline scrapy.commands.bench scrapy.commands.parse scrapy.core.engine tldextract
    twisted.internet.asyncioreactor
"""
READ_SETTINGS = ("crawler.settings", "crawler.spiders", "searchsite.settings")  # when they are imported
LEFT_TO_THE_FORKS = (
    *("searchsite.urls", "searchsite.web.admin", "searchsite.wsgi"),  # these too, and the admin cannot be forgotten
    *("searchsite.search.vectors.inference", "searchsite.search.vectors.onnx_encoder"),  # ONNX Runtime starts a thread
)


def import_project():
    for name in os.environ.keys() - inherited_environment().keys():
        del os.environ[name]
    load_django()
    files = sorted([*ROOT.glob("crawler/**/*.py"), *ROOT.glob("searchsite/**/*.py")])
    modules = [".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for file in files]
    for name in modules + LIBRARIES.split():
        if not name.startswith(LEFT_TO_THE_FORKS):
            import_module(name)


def forget_settings():
    for name in [name for name in sys.modules if name.startswith(READ_SETTINGS)]:
        del sys.modules[name]
    config.cache_clear()
    settings._wrapped = empty
    del connections["default"], connections.settings
    connections._settings = None
    apps.app_configs, apps.loading, apps.ready = {}, False, False  # each app's `ready()` runs again


try:
    import_project()
finally:  # the server goes on after an ImportError, and its forks must not open the checkout's own data
    forget_settings()
gc.freeze()

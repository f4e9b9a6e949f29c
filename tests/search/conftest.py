import shutil

import pytest

from tests.support.corpus import store
from tests.support.installation import Installation
from tests.support.web_server import page_html


@pytest.fixture(scope="module")
def stored(request, tmp_path_factory, migrated_sqlite):
    installation = Installation(tmp_path_factory.mktemp("stored"))
    installation.home.mkdir()
    shutil.copy(migrated_sqlite, installation.home)
    installation.activate()
    store({path: page_html(**{"seed": path} | parts) for path, parts in request.module.PAGES.items()})
    return installation


@pytest.fixture
def library(stored):
    """An installation with the module's PAGES, which its tests share and must not change."""
    return stored.activate()

import gc
import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from searchsite.startup import load_django

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [f"tests.support.{name}" for name in ("scratch", "fixtures", "embeddings", "opensearch")]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SERVICES = ("DATABASE_URL", "REDIS_URL", "OPENSEARCH_URL")
# Nothing of the developer's own installation may reach a test.
for name in list(os.environ):
    if name.startswith("ORBWEAVE_") or name in SERVICES or name.lower().endswith("_proxy"):
        del os.environ[name]
IDLE_HOME = os.environ["ORBWEAVE_HOME"] = tempfile.mkdtemp(prefix="orbweave-idle-")
os.environ["ORBWEAVE_SECRET_KEY"] = "only for tests, " * 4
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop running in the tests' thread
load_django()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks a program, instead of skipping it")


def pytest_collection_finish():
    gc.freeze()  # or each full garbage collection would go through every module and test


def pytest_unconfigure():
    shutil.rmtree(IDLE_HOME, ignore_errors=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report

import pytest
from django.test import override_settings

from searchsite.accounts import limits
from searchsite.operations import monitoring


@pytest.fixture(autouse=True)
def quick_passwords():
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


@pytest.fixture(autouse=True)
def fresh_counts():
    """The dashboard remembers a slow count for a while, and the next test's site has the same id."""
    monitoring._remembered.clear()


@pytest.fixture
def limited(orbweave):
    """An installation with the per-visitor limits on, and nobody counted yet."""
    limits._uses.clear()
    return orbweave.set(rate_limits="on")

from typing import Any

from django.apps import AppConfig

from searchsite.config import config
from searchsite.corpus.signals import pages_taken_down, restricted_pages_removed
from searchsite.search.signals import index_caught_up


class AccountsConfig(AppConfig):
    name = "searchsite.accounts"

    def ready(self) -> None:
        index_caught_up.connect(_check_watches)
        restricted_pages_removed.connect(_forget_texts)
        pages_taken_down.connect(_forget_taken_down)
        if config().oidc_issuer or config().oidc_allow:
            from searchsite.accounts.admission import check_settings

            check_settings()


def _check_watches(**_: Any) -> None:
    from searchsite.accounts.models import Watch

    if Watch.objects.exists():
        from searchsite.accounts import watches  # late: it imports the whole engine

        watches.check_all()


def _forget_texts(addresses: list[str], **_: Any) -> None:
    from searchsite.accounts import kept_pages

    kept_pages.forget_texts(addresses)


def _forget_taken_down(addresses: list[str], takedowns: Any, **_: Any) -> None:
    from searchsite.accounts import kept_pages

    kept_pages.forget_taken_down(addresses, takedowns)

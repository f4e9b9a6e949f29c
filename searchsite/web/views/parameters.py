from dataclasses import dataclass
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

from searchsite.text.analysis.tokens import clean

T = TypeVar("T")


@dataclass
class Paging:
    number: int
    size: int
    has_next: bool = False

    @classmethod
    def of(cls, request: HttpRequest, size: int, most: int = 10**7) -> "Paging":
        """`most` is the highest offset."""
        return cls(min(max(1, whole_number(request.GET.get("page", ""))), most // size + 1), size)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def window(self) -> slice:
        """One more than fits, to see whether there is a next page."""
        return slice(self.offset, self.offset + self.size + 1)

    def trimmed(self, items: list[T]) -> list[T]:
        self.has_next = len(items) > self.size
        return items[: self.size]


def whole_number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def parameter(request: HttpRequest, name: str) -> str:
    """Without anything invisible, or the spaces that stood around it."""
    return " ".join(clean((request.POST if request.method == "POST" else request.GET).get(name, "")).split())


def way_back(request: HttpRequest) -> str:
    """The `next` parameter, if it is a path on this site."""
    back = request.POST.get("next", request.GET.get("next", ""))
    return back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else ""


def is_from_another_site(request: HttpRequest) -> bool:
    """Whether a browser sent this from another site's page. A program sends none of these headers."""
    if relation := request.headers.get("Sec-Fetch-Site"):  # browsers send it to https and localhost only
        return relation not in ("same-origin", "none")
    origin = "/".join((request.headers.get("Origin") or request.headers.get("Referer", "")).split("/")[:3])
    return origin not in ("", *settings.CSRF_TRUSTED_ORIGINS) and origin.partition("://")[2] != request.get_host()

"""What every request passes, in the order of settings.MIDDLEWARE."""

from collections.abc import Callable
from functools import partial

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def middleware(function: Callable[[Handler, HttpRequest], HttpResponse]) -> Callable[[Handler], Handler]:
    """Django's middleware, from a function of the next handler and the request."""
    return partial(partial, function)

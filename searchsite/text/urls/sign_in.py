import re

from searchsite.text.urls import parts_of

SIGN_IN_PATH = re.compile(r"/(?:(?:wp-)?log[-_]?[io]n|sign[-_]?[io]n|sso|authorize)(?:\.\w+)?/?$", re.IGNORECASE)


def is_named_for_signing_in(url: str) -> bool:
    return bool(SIGN_IN_PATH.search(parts_of(url).path))

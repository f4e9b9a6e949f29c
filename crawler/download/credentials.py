"""Where a site's credentials may go."""

from crawler.runtime.faults import NoAnswer
from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.sites.credentials import MissingSecretError, with_secrets
from searchsite.text.urls import Parts


def usable(credentials: Credentials) -> Credentials:
    try:
        return with_secrets(credentials)
    except MissingSecretError as error:
        raise NoAnswer(str(error), host_down=True, code=error.code) from None


def has_credentials(credentials: Credentials) -> bool:
    return any((credentials.auth, credentials.header, credentials.cookie, credentials.login, credentials.login_as))


def is_same_site(url: Parts, own: Parts) -> bool:
    """Whether the URL may get credentials that were given for `own`: the same origin, or its move up to https."""
    return url.host == own.host and (url.scheme, own.scheme) != ("http", "https")

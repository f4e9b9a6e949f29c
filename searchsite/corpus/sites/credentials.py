"""A site's credentials, as a request needs them."""

import os
from base64 import b64encode
from dataclasses import replace

from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.models.sites import SECRETS
from searchsite.corpus.sites import options
from searchsite.errors import InputError, OrbweaveError
from searchsite.process.encryption import is_encrypted
from searchsite.reasons import Reason


class MissingSecretError(OrbweaveError):
    def __init__(self, problem: str, code: Reason) -> None:
        super().__init__(problem)
        self.code = code


def with_secrets(credentials: Credentials) -> Credentials:
    """With each `env:NAME` replaced by the variable's value."""
    if locked := [f"`{name}`" for name in SECRETS if is_encrypted(getattr(credentials, name))]:
        problem = f"its {' and '.join(locked)} must be entered again: another secret key was used for encrypting"
        raise MissingSecretError(problem, Reason.SIGN_IN_FAILED)
    variables = {name: options.variable_of(getattr(credentials, name)) for name in SECRETS}
    return replace(credentials, **{name: _secret(name, variable) for name, variable in variables.items() if variable})


def _secret(option: str, variable: str) -> str:
    value = os.environ.get(variable, "").strip("\r\n")
    try:
        if value and not options.variable_of(value):
            return str(options.FORM_PARSERS[option](value))
        problem = f"its `{option}` comes from {variable}, which is not set where the crawl runs"
    except InputError as error:
        problem = f"{variable}: {error}"
    raise MissingSecretError(problem, Reason.NEEDS_SIGN_IN)


def headers_for(credentials: Credentials) -> dict[str, str]:
    headers = {}
    if credentials.auth:
        headers["Authorization"] = "Basic " + b64encode(credentials.auth.encode()).decode()
    if credentials.cookie:
        headers["Cookie"] = credentials.cookie
    if credentials.header:
        name, _, value = credentials.header.partition(":")
        headers[name.strip()] = value.strip()
    return headers

"""Django's settings. What an operator can change is in `config`."""

import logging
import os
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.utils.functional import lazy

from searchsite.config import config
from searchsite.errors import InputError
from searchsite.opensearch_address import opensearch_address
from searchsite.process.home import secret_key

SECRET_KEY = config().secret_key or lazy(cache(secret_key), str)()
DEBUG = False
ROOT_URLCONF = "searchsite.urls"
WSGI_APPLICATION = "searchsite.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "searchsite.web",
    "searchsite.accounts",
    "searchsite.operations",
    "searchsite.crawls",
    "searchsite.search",
    "searchsite.corpus",
    "django.contrib.admin.apps.SimpleAdminConfig",  # the URLs look for admin modules, so that a crawl loads none
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "searchsite.web.middleware.path_prefix.under_path_prefix",
    "searchsite.web.middleware.hosts.known_host",
    "django.middleware.security.SecurityMiddleware",
    "searchsite.web.middleware.protocol.content_security_policy",
    "searchsite.web.middleware.outages.health_check",
    "searchsite.web.middleware.protocol.without_nul",
    "searchsite.web.middleware.protocol.StaticFiles",
    "corsheaders.middleware.CorsMiddleware",
    "searchsite.web.middleware.cors.other_origins",
    "searchsite.web.middleware.writes.watch_writes",
    "searchsite.web.middleware.outages.Sessions",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "searchsite.accounts.admission.admitted_sessions",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "searchsite.web.middleware.proxy_headers.proxy_sign_in",
    "searchsite.web.middleware.bearer_tokens.BearerTokens",
    "searchsite.web.middleware.outages.ServiceUnavailable",
    "searchsite.web.middleware.protocol.keep_out_of_caches",
    "searchsite.web.middleware.body_limits.limit_body",
    "searchsite.web.middleware.threads.reserve_threads_for_searches",
    "searchsite.web.middleware.sign_in.form_without_session",
    "searchsite.web.middleware.sign_in.SignInGate",
    "searchsite.web.middleware.protocol.wrong_method",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "searchsite.accounts.preferences.template_context",
            ]
        },
    }
]


def database_settings() -> dict[str, Any]:
    if not (url := os.environ.get("DATABASE_URL")):
        if os.environ.get("REDIS_URL"):
            raise InputError("REDIS_URL needs DATABASE_URL: machines that crawl together share one PostgreSQL")
        # Beside another writer, SQLite needs WAL, IMMEDIATE and a timeout together.
        pragmas = "PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=67108864"
        options = {"transaction_mode": "IMMEDIATE", "timeout": 600, "init_command": pragmas}
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": config().home / "orbweave.sqlite3", "OPTIONS": options}
    try:
        if urlsplit(url).scheme not in ("postgres", "postgresql"):
            raise ValueError
        database = dict(dj_database_url.parse(url, engine="searchsite.postgresql"))
    except ValueError:
        raise InputError("DATABASE_URL must look like postgres://user:password@host:5432/name") from None
    options = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 3}
    return database | {"OPTIONS": options | database.get("OPTIONS", {}), "CONN_HEALTH_CHECKS": True}  # type: ignore[operator]


DATABASES = {"default": database_settings() | {"CONN_MAX_AGE": None}}
opensearch_address()  # a mistyped one is refused now, and not when a crawl ends

STATIC_URL = f"{config().path_prefix}/static/"
WHITENOISE_USE_FINDERS = True  # no collectstatic step
WHITENOISE_MAX_AGE = 300
CORS_URLS_REGEX = "^/api/"
CORS_ALLOW_METHODS, CORS_ALLOW_HEADERS = ["GET", "POST"], ["Authorization", "Content-Type"]
CORS_PREFLIGHT_MAX_AGE = 7200
SESSION_ENGINE = "searchsite.accounts.sessions"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

_public = urlsplit(config().public_url)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *config().allowed_hosts, *filter(None, [_public.hostname])]
ALLOW_IP_ADDRESSES = False  # as hosts; `serve --host` may turn this on
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if _public.netloc else []
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["(^|/)healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # `includeSubDomains` and `preload` bind other programs and are hard to take back, so the operator adds them.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
if config().path_prefix:  # the host is shared with other programs, so its HSTS and its cookies' names are not ours
    FORCE_SCRIPT_NAME = config().path_prefix
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "orbweave-sessionid", "orbweave-csrftoken"
    SECURE_HSTS_SECONDS = 0
    SILENCED_SYSTEM_CHECKS = ["security.W004"]


def _without_traceback(record: logging.LogRecord) -> bool:
    """A request that Django refuses, such as one with too many fields, is its sender's fault."""
    if record.name.startswith("django.security."):
        record.exc_info = None
    return True


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler", "filters": [_without_traceback]}},
    "loggers": {"django": {"handlers": ["stderr"], "level": "ERROR", "propagate": False}},
}

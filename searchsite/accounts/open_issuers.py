"""OpenID Connect issuers at which a stranger can get an account. The protocol has no way to ask one."""

from urllib.parse import urlsplit

from searchsite.text.urls.scope import domain_of, has_public_suffix

# With their subdomains. At the last few each customer has a directory, but one that is made for the public to join.
OPEN_TO_ALL = (
    "accounts.google.com", "securetoken.google.com", "apple.com", "live.com", "gitlab.com", "github.com", "gitea.com",
    "codeberg.org", "bitbucket.org", "atlassian.com", "facebook.com", "linkedin.com", "yahoo.com", "yahoo.co.jp",
    "slack.com", "discord.com", "twitch.tv", "telegram.org", "line.me", "kakao.com", "paypal.com", "dropbox.com",
    "login.salesforce.com", "huggingface.co", "orcid.org", "cilogon.org", "globus.org", "login.gov",
    "auth0.com", "b2clogin.com", "ciamlogin.com", "amazonaws.com",
)  # fmt: skip
# Microsoft's names for "every tenant", and the tenant of all personal accounts.
OPEN_TENANTS = {"common", "organizations", "consumers", "9188040d-6c67-4c5b-b112-36a304b66dad"}
# Here an issuer is one organisation's staff.
STAFF_DIRECTORIES = (
    "microsoftonline.com", "microsoftonline.us", "microsoftonline.cn", "sts.windows.net", "okta.com", "okta-emea.com",
    "onelogin.com",
)  # fmt: skip


def may_be_open(issuer: str, public_url: str) -> bool:
    """One that is known to be, or any other on the internet outside the installation's own domain."""
    parts = urlsplit(issuer.lower())
    host, tenant = (parts.hostname or "").rstrip("."), parts.path.strip("/").partition("/")[0]
    if _is_among(host, OPEN_TO_ALL) or tenant in OPEN_TENANTS:
        return True
    if not (own := urlsplit(public_url).hostname) or _is_among(host, STAFF_DIRECTORIES):
        return False
    return has_public_suffix(host) and domain_of(host) != domain_of(own)


def _is_among(host: str, domains: tuple[str, ...]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)

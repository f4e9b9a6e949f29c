from typing import Any

from django.db import migrations

# What the first release wrote, and the code for each. The first that a sentence contains decides.
CODES = (
    ("robots.txt answered", "robots_unavailable"),
    ("robots.txt disallows", "robots_ban"),
    ("Retry-After", "rate_limited"),
    ("it answers 429", "rate_limited"),
    ("its type is not indexed", "unsupported_type"),
    ("private address", "private_address"),
    ("the proxy", "proxy"),
    ("TLS certificate", "certificate"),
    ("TLS handshake", "tls"),
    ("(DNS)", "dns"),
    ("timed out", "timeout"),
    ("the connection", "connection"),
    ("the host is unreachable", "connection"),
    ("not valid HTTP", "not_http"),
    ("compression is damaged", "bad_compression"),
    ("was cut off", "cut_off"),
    ("the host is down", "host_down"),
    ("it answered 200, but", "error_page"),
    ("it answered", "http_status"),
    ("it redirects to", "redirect"),
    ("it redirects, but", "bad_redirect"),
    ("a redirect loop", "redirect_loop"),
    ("redirects in a row", "too_many_redirects"),
    ("too large", "too_large"),
    ("it lists more than", "too_large"),
    ("a feed larger than", "too_large"),
    ("the PDF is damaged", "damaged"),
    ("reading the PDF took", "over_budget"),
    ("without JavaScript", "needs_javascript"),
    ("it could not be", "internal_error"),
    ("noindex", "noindex"),
    ("it has no text", "no_text"),
    ("not a news article", "not_an_article"),
    ("neither a sitemap nor a feed", "no_listing"),
    (", not a page", "listing"),
    ("checked, not indexed", "only_checked"),
    ("a copy of another page", "copy"),
)


def code_of(reason: str) -> str:
    return next((code for sign, code in CODES if sign in reason), "unreadable" if reason else "")


def fill(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    urls = apps.get_model("corpus", "Url").objects.using(database)
    reasons_by_code: dict[str, list[str]] = {}
    for reason in urls.exclude(reason="").order_by().values_list("reason", flat=True).distinct():
        reasons_by_code.setdefault(code_of(reason), []).append(reason)
    for code, reasons in reasons_by_code.items():
        for start in range(0, len(reasons), 500):
            urls.filter(reason__in=reasons[start : start + 500]).update(reason_code=code)
    holders = apps.get_model("corpus", "SiteUrl").objects.using(database)
    for pk, loss in list(holders.filter(loss__isnull=False).values_list("id", "loss")):
        if loss:
            holders.filter(id=pk).update(loss=loss | {"code": code_of(loss["reason"])})


class Migration(migrations.Migration):
    dependencies = [("corpus", "0004_reason_codes_and_reading_options")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]

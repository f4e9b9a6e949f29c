from django.contrib import admin
from django.contrib.auth import views as auth
from django.urls import path, register_converter

from searchsite.web import api, refusals, search_counts, written_answers
from searchsite.web.dashboard import links, metrics, searches, site_tokens, sites, takedowns
from searchsite.web.mcp import view as mcp
from searchsite.web.views import (
    accounts,
    box,
    files,
    history,
    meta,
    news,
    reader,
    search,
    sign_on,
    tokens,
    watches,
    words,
)

admin.autodiscover()

handler400 = refusals.bad_request
handler404 = refusals.not_found

register_converter(files.PathConverter, "file_path")

urlpatterns = [  # they are tried in turn, so searches come first
    path("", search.home, name="home"),
    path("search", search.results, name="search"),
    path("api/docs", meta.api_docs, name="api-docs"),
    path("api/", api.api.urls),
    path("mcp", mcp.endpoint, name="mcp"),
    path("search/clicks", search_counts.click, name="clicks"),
    path("search/answer", written_answers.page, name="written-answer"),
    path("lookups", search.look_further, name="look-further"),
    path("lookups/progress", search.progress, name="lookup-progress"),
    path("similar", reader.similar, name="similar"),
    path("read", reader.read, name="read"),
    path("files/<file_path:path>", files.download, name="file"),
    path("words/", words.dictionary, name="words"),
    path("words/<path:word>", words.word, name="word"),
    path("news", news.latest, name="news"),
    path("news/feed", news.feed, name="news-feed"),
    path("news/feed/<str:key>", news.own_feed, name="own-news-feed"),
    path("help", meta.help_page, name="help"),
    path("preferences", accounts.preferences, name="preferences"),
    path("history", history.page, name="history"),
    path("history/save", history.save, name="history-save"),
    path("history/keep", history.keep, name="history-keep"),
    path("history/delete", history.delete_all, name="history-delete-all"),
    path("history/<int:pk>/delete", history.delete, name="history-delete"),
    path("history/export", history.export, name="history-export"),
    path("history/import", history.import_file, name="history-import"),
    path("watches", watches.page, name="watches"),
    path("watches/<int:pk>", watches.finds, name="watch"),
    path("watches/<int:pk>/delete", watches.delete, name="watch-delete"),
    path("watches/feed", watches.renew_feed, name="watch-feed-renew"),
    path("watches/feed/<str:secret>", watches.feed, name="watch-feed"),
    path("accounts/login/", accounts.SignIn.as_view(), name="sign-in"),
    path("accounts/logout/", auth.LogoutView.as_view(), name="sign-out"),
    path("accounts/signup/", accounts.sign_up, name="sign-up"),
    path("accounts/password/", accounts.ChangePassword.as_view(), name="change-password"),
    path("accounts/oidc/", sign_on.start, name="sign-on"),
    path("accounts/oidc/callback", sign_on.callback, name="sign-on-callback"),
    path("accounts/tokens/", tokens.page, name="tokens"),
    path("accounts/tokens/<int:pk>/revoke", tokens.revoke, name="token-revoke"),
    path("setup/<str:secret>", accounts.make_admin, name="setup"),
    path("dashboard", sites.overview, name="dashboard"),
    path("dashboard/sites/<int:pk>", sites.site, name="dashboard-site"),
    path("dashboard/sites/<int:pk>/crawl", sites.crawl, name="dashboard-crawl"),
    path("dashboard/sites/<int:pk>/stop", sites.stop, name="dashboard-stop"),
    path("dashboard/sites/<int:pk>/confirm", sites.confirm, name="dashboard-confirm"),
    path("dashboard/sites/<int:pk>/tokens", site_tokens.create, name="dashboard-token"),
    path("dashboard/sites/<int:pk>/tokens/<int:token>/revoke", site_tokens.revoke, name="dashboard-token-revoke"),
    path("dashboard/box", box.snippets, name="dashboard-box"),
    path("dashboard/searches", searches.report, name="searches"),
    path("dashboard/searches/export", searches.export, name="searches-export"),
    path("dashboard/searches/steer", searches.curate, name="curate"),
    path("dashboard/why", sites.why, name="why"),
    path("dashboard/takedowns", takedowns.page, name="takedowns"),
    path("dashboard/takedowns/<int:pk>/remove", takedowns.remove, name="takedown-remove"),
    path("dashboard/links", links.page, name="links"),
    path("admin/login/", accounts.admin_sign_in),  # one door, and it is throttled
    path("admin/", admin.site.urls),
    path("embed.js", box.script, name="embed"),
    path("metrics", metrics.page, name="metrics"),
    path("healthz", meta.healthz),
    path("favicon.ico", meta.icon),
    path("logo", meta.logo, name="logo"),
    path("robots.txt", meta.robots),
    path("opensearch.xml", meta.opensearch, name="opensearch"),
]

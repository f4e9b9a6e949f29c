import pytest

from searchsite.text.urls import canonical, parts_of
from searchsite.text.urls.page_tools import EXPORT, FORM, HISTORY, SORTED, SPECIAL, tool_of
from searchsite.text.urls.scope import Rules

SITE, COMMIT = "https://example.org", "4f1c5ec5d223d3fe2f3d9b6f776a60148ea23eab"
PATHS = {
    HISTORY: f"""
        /index.php?title=Otters&action=history /w/index.php?title=Otters&oldid=3 /wiki/Otters?diff=prev
        /doku.php?id=otters&rev=1700000000 /otters?do=revisions /a/b/commit/{COMMIT} /git/a/b/commits/branch/main
        /a/b/src/commit/{COMMIT}/x.md /a/b/blame/branch/main/x.md /a/b/compare/v1...main /a/b/pulls/3/files
        /a/b/wiki/Home?action=_revision /a/b/src/tag/v1/x.md""",
    FORM: """
        /index.php?title=Otters&action=edit&section=1 /doku.php?id=a&do=login&sectok= /a/b/_edit/main/x.md
        /a/b/issues/new /user/login?redirect_to=/a""",
    EXPORT: """
        /index.php?title=Otters&printable=yes /doku.php?id=a&do=export_raw /_export/raw/a /lib/exe/detail.php?media=a
        /a/b/raw/branch/main/x.md /a/b/rss/branch/main /a/b/src/branch/main/x.md?display=source""",
    SORTED: """
        /pub/?C=N;O=D /pub/?C=M&O=A /pub/?M=A /pub/?sort=size&order=asc /a/b/issues?sort=oldest&state=open
        /a/b/issues?labels=1 /a/b/issues?state=all&type=all /explore/users?q=&sort=oldest""",
    SPECIAL: """
        /wiki/Special:WhatLinksHere/Otters /index.php?title=Special:UserLogin /wiki/Spezial:Letzte_Änderungen
        /doku.php?id=a&do=backlink /index.php?title=Otters&action=info /a/b/activity/halfweekly""",
    "": """
        /history /docs/edit /wiki/Diff /wiki/Special_education /wiki/Help:Editing /wiki/Special:MyLanguage/Otters
        /index.php?title=History /index.php?curid=7 /index.php?page=about&action=history /index.php?action=register
        /doku.php?id=edit /doku.php?id=start&do=index /lib/exe/fetch.php?media=a.pdf /part?rev=2 /?oldid=7 /?do=media
        /docs/git/commit/amending /docs/git/commit/defaced /shop/tv/compare/a-vs-b /about/press/media/kit
        /a/b/src/branch/main/_edit/x.md /a/b/src/branch/main/commits/branch/x.md /a/b/raw/branch/main/plan.pdf
        /a/b/issues/3 /a/b/issues?state=closed&type=all&sort=&labels=&milestone=0 /a/b/releases/tag/v1
        /a/b/issues?page=2&sort=oldest&state=open /magazine/issues?sort=date /shop/?sort=price /pub/?C=7
        /a/b/wiki/?action=_pages /docs/_static/x.pdf /projects?state=CA&type=solar /projects?state=open""",
}


@pytest.mark.parametrize("tool", PATHS)
def test_a_tool_is_known_by_its_url_and_a_page_is_not_taken_for_one(tool):
    found = {path: tool_of(parts_of(canonical(SITE + path))) for path in PATHS[tool].split()}
    assert found == dict.fromkeys(found, tool)


def test_what_the_operator_names_is_taken():
    url = f"{SITE}/a/b/src/tag/v1/x.md"
    assert Rules(f"{SITE}/").refusal(url) == HISTORY
    named = Rules(url), Rules(f"{SITE}/a/b/src/tag/v1/"), Rules(f"{SITE}/", include=("*/tag/*",))
    assert {rules.refusal(url) for rules in (*named, Rules(f"{SITE}/", also=(url,)))} == {""}

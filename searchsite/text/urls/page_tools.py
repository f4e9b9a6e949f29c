"""The URLs of an application's tools: the diffs, forms and exports that a wiki or a forge offers beside each page.

A word alone proves nothing, since real pages are called /history and ?action=info. Each rule needs a form of URL that
only a program makes, or a sign that the site is a wiki.
"""

import re
from urllib.parse import parse_qsl, unquote

from searchsite.text.urls import Parts

# These are stored, as a site's reasons for refusing a URL.
HISTORY, FORM, EXPORT, SORTED, SPECIAL = "history", "form", "export", "sorted", "special"
TOOLS = {
    HISTORY: "a diff, a history or an old revision",
    FORM: "a form for editing or signing in",
    EXPORT: "an export or another view of a page",
    SORTED: "a list that is only sorted or filtered",
    SPECIAL: "a report or a special page",
}


def _by_tool(**patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{tool}>{pattern})" for tool, pattern in patterns.items()))


COMMIT = r"(?=[a-f]*\d)[0-9a-f]{7,64}\b"
DOCUMENT = r"(?i:.*\.(?:pdf|doc\w?|xls\w?|ppt\w?|od[tsp]|rtf|epub)$)"  # a forge shows these only raw
FORGE_PATH = _by_tool(  # after /owner/repository/
    history=rf"(?:commit|(?:src|raw|media)/commit)/{COMMIT}|(?:commits|blame)/(?:branch|tag|commit)/|src/tag/"
    r"|compare/.+\.\.\.|pulls/\d+(?:/files|/commits|\.diff|\.patch)(?:/|$)",
    form=r"_(?:edit|new|upload|delete|diffpatch|cherrypick)/|issues/new(?:/choose)?$",
    export=rf"(?:raw|media|rss|atom|find)/(?:branch|tag)/(?!{DOCUMENT})",
    special=r"activity/(?:daily|(?:half)?weekly|monthly|quarterly|(?:semi)?yearly|code-frequency|recent-commits)$",
)
# Every link's path is searched for this, so it stays simple.
MAY_BE_A_TOOL = re.compile(
    r"/(?:commit|src/|raw/|media/|blame/|compare/|pulls/|issues/|rss/|atom/|find/|activity/|lib/exe/|_)"
)
DOKUWIKI_PATH = _by_tool(export=r"/_export/(?:raw|xhtml\w*|pdf|odt)/|/lib/exe/(?:detail|mediamanager)\.php$")

# These match one parameter, as name=value.
ANYWHERE = _by_tool(
    history=r"(?:do|action)=(?:diff|revisions|_revision)",
    form=r"(?:do|action|veaction)=(?:edit|editsource|_edit|_new|resendpwd)",
    export=r"do=export_\w+",
    special=r"do=backlink",
)
IN_A_WIKI = _by_tool(
    history=r"action=history|(?:oldid|rev)=0*[1-9]\d*|diff=\w+",
    form=r"do=(?:login|register|profile|admin|subscribe|draft|revert)"
    r"|action=(?:submit|formedit|purge|delete|(?:un)?protect|(?:un)?watch|rollback|markpatrolled)",
    export=r"action=(?:raw|render)|printable=yes|redirect=no|(?:useskin|mobileaction)=\w+",
    special=r"do=(?:recent|media|search)|action=(?:info|credits)",
)
WIKI = re.compile(r"doku\.php|(?:^|[./])wiki[./]|index\.php(?:/|\?(?:.*&)?title=)|[?&]sectok=")
SPECIAL_PAGE = re.compile(
    r"(?:/|title=)(?:Special|Spezial|Spécial|Especial|Speciale|Speciaal|Specjalna|Speciální|Spesial|Speciel"
    r"|Toiminnot|Özel|Служебная|Спеціальна|特別|特殊|특수):(?!MyLanguage/|FilePath/|Redirect/)[^\W\da-z]"
)
PAGE_INDEX = re.compile(r"[?&](?:do=index|idx=[^&]+)(?:&|$)|Special(?::|%3A)(?:AllPages|PrefixIndex)")
FOLDER_ORDER = re.compile(r"C=[NMSD](?:[;&][OFV]=\w)*|[NMSD]=[AD]|order=(?:asc|desc)&sort=(?:name\w*|size|time)")
ISSUE_LIST = re.compile(r"/(?:issues|pulls|labels|milestones|projects|milestone/\d+)$")
ISSUE_STATES = ("open", "closed", "all", "")
ISSUE_FILTER = re.compile(
    r"(?:^|&)(?:sort=(?!latest|relev)\w|labels=[^&]|type=(?!all)\w"
    r"|(?:assignee|poster|milestone|project)=(?!0(?:&|$))[^&])"
)


def tool_of(parts: Parts) -> str:
    """Which kind of tool the URL is; empty for a page."""
    path, query = parts.path, parts.query
    if MAY_BE_A_TOOL.search(path) and (tool := _by_path(path)):
        return tool
    if not query and ":" not in path and "%3A" not in path:
        return ""
    address = f"{parts.host}{path}?{query}"
    rules = (ANYWHERE, IN_A_WIKI) if WIKI.search(address) else (ANYWHERE,)
    matches = (rule.fullmatch(pair) for pair in query.split("&") for rule in rules)
    if match := next(filter(None, matches), None):
        return match.lastgroup or ""
    if SPECIAL_PAGE.search(unquote(address)) and not PAGE_INDEX.search(address):
        return SPECIAL
    if query.startswith("redirect_to=") and path.endswith("/user/login"):
        return FORM
    if query.startswith("display=") and query.endswith(("=source", "=rendered")):
        return EXPORT
    return SORTED if query and _is_rearranged(path, query) else ""


def is_page_index(url: str) -> bool:
    """Whether it is a wiki's list of all its pages, which is followed, but is no page itself."""
    return bool(PAGE_INDEX.search(url) and WIKI.search(url))


def _by_path(path: str) -> str:
    """A forge may stand in a folder. What follows a branch or a wiki is a file's name, whatever it looks like."""
    segments = path.split("/")
    for start in range(3, min(len(segments), 6)):
        if match := FORGE_PATH.match(rest := "/".join(segments[start:])):
            return match.lastgroup or ""
        if rest.startswith(("src/branch/", "wiki/")):
            return ""
    return (match.lastgroup or "") if (match := DOKUWIKI_PATH.search(path)) else ""


def _is_rearranged(path: str, query: str) -> bool:
    """A list's later pages and its closed issues are never refused: they may be the only way to what they list."""
    if path.endswith("/") and FOLDER_ORDER.fullmatch(query):
        return True
    given = dict(parse_qsl(query, keep_blank_values=True)) if "sort=" in query or ISSUE_LIST.search(path) else {}
    if not given or "page" in given:
        return False
    if "/explore/" in path or "tab" in given:
        return given.get("q") == "" and "sort" in given
    state = given.get("state")
    is_of_a_forge = state in ISSUE_STATES or any(given.get(name, "").isdigit() for name in ("labels", "assignee"))
    if not (is_of_a_forge and ISSUE_LIST.search(path)):
        return False
    return bool(ISSUE_FILTER.search(query)) or (state != "closed" and given.get("type") == "all")

"""Links that change something when they are fetched, such as /page/delete?id=1.

A verb alone proves nothing, since manuals have pages called DELETE and os.remove. An action also names its object: by
an id in the URL, or by "this" in the link's text.
"""

import re
from itertools import pairwise
from urllib.parse import parse_qsl, unquote_plus

from searchsite.text.urls import Parts, parts_of

ONLY_VERBS = (
    "delete|del|remove|destroy|erase|purge|trash|discard|revert|rollback|restore|undo|revoke|approve|reject|cancel|reopen"
    "|toggle|enable|disable|(?:de|re)?activate|suspend|subscribe|rename|edit|resend|impersonate|dismiss"
    "|un(?:subscribe|watch|follow|star|vote|like|lock|block|ban|pin|flag|spam|trash|delete|approve|publish|protect"
    "|archive|assign|install|favou?rite)"
    "|l(?:ö|oe)schen|entfernen|supprimer|effacer|eliminar?|borrar|excluir|apagar|remover|rimuovi|verwijderen|usuń|удалить"
)
ALSO_NOUNS = (
    "add|save|set|send|move|mark|clear|empty|close|merge|reset|restart|start|stop|run|accept|decline|confirm|assign"
    "|resolve|publish|protect|archive|lock|block|ban|pin|flag|spam|watch|follow|star|vote|upvote|downvote|like|join|leave"
)
OBJECTS = (
    "(?:page|post|comment|issue|ticket|task|topic|thread|message|item|entry|record|row|file|attachment|image|user|member"
    "|account|group|project|space|repo|repository|branch|label|tag|draft|version|revision|change|link|order|session|cache"
    "|password|watch|watching|watcher|vote|favou?rite|read|unread|patrolled|spam|trash|all|id)s?"
)
# These match lower-case words with single spaces. Programs also glue them together: removepage, dodelete, draftdel.
SURE, ANY = (
    re.compile(rf"(?:do ?|{OBJECTS} ?)?(?:{verbs})(?: ?{OBJECTS})?")
    for verbs in (ONLY_VERBS, f"{ONLY_VERBS}|{ALSO_NOUNS}")
)
STARTS_WITH_A_VERB = re.compile(rf"(?:do ?)?(?:{ONLY_VERBS}|{ALSO_NOUNS})(?:{OBJECTS}.*| (?!(?:a|an|the|your|to)\b).*)")
COMMAND = re.compile(
    rf"(?:permanently )?(?:{ONLY_VERBS}|{ALSO_NOUNS}) "
    r"(?:(?:this|these|my|me|all|selected)(?: \w+){0,2}|permanently|watching)"
    r"|mark(?: \w+){0,2} as \w+|(?:move to|empty)(?: the)? (?:trash|bin|spam)|(?:add to|remove from)(?: \w+)? "
    r"(?:cart|basket|favou?rites|watchlist)|diesen? \w+ (?:löschen|entfernen)|(?:supprimer ce\w*|eliminar est[ae]) \w+"
)
DELETE_ELSEWHERE = re.compile(r"(?:\w+ )?(?:löschen|entfernen|verwijderen)|ta bort|slett?|poista|删除|刪除|削除|삭제")

CSRF_TOKEN = re.compile(r".*(?:csrf|xsrf).*|\w+nonce|sectok|sesskey|form_?key|(?:atl|authenticity|form|sec)?_token")
OPERATION = re.compile(r"(?:\w+ )?(?:action|act|do|op|operation|task|cmd|mode|func)")
ID = re.compile(r"\d+|(?=.*\d)[0-9a-f-]{16,}|[A-Z][A-Z0-9]+-\d+")
ID_NAME = re.compile(r"(?:.* )?(?:\w*ids?|key|pk)")
NUMBERED_VIEW = re.compile(r"page|p|v|ver|version|year|month|offset|start|limit")
PROGRAM = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|action|do|cgi|pl|cfm)$", re.IGNORECASE)
FILE = re.compile(r"\.\w{1,5}$")
SHOWS = re.compile(r"\b(?:view|show|display|browse)")
MANUAL = re.compile(r"\b(?:docs?|documentation|api|ref|reference|manual|man|help|guides?|library|commands?|sql|cli)\b")
WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")


def url_acts(url: str) -> bool:
    parts = parts_of(url)
    query = _query_of(parts)
    names_an_id = any(_is_an_id(name, value) for name, value in query)
    return any(_parameter_acts(name, value) for name, value in query) or _path_acts(parts.path, names_an_id)


def has_csrf_token(url: str) -> bool:
    """An application guards only its actions so."""
    return any(CSRF_TOKEN.fullmatch(name.lower()) for name, _ in _query_of(parts_of(url)))


def text_acts(text: str, url: str) -> bool:
    """Whether a link's text is a button's label, and not the title of the page at `url`."""
    parts, label = parts_of(url), " ".join(re.findall(r"\w+", text.lower()))
    is_command = bool(COMMAND.fullmatch(label))
    is_verb = SURE.fullmatch(label) or DELETE_ELSEWHERE.fullmatch(label) or (" " in label and ANY.fullmatch(label))
    is_code = text.isupper() or re.search(r"\w[._:(]+[\w)]", text)
    if not is_command and (not is_verb or is_code):
        return False
    segments = [unquote_plus(each) for each in parts.path.split("/") if each] or [""]
    if not parts.query and parts.path.endswith((".html", ".htm")):
        return False
    titles = [
        FILE.sub("", segments[-1]),
        *(value for name, value in _query_of(parts) if name in ("title", "id", "page", "q")),
    ]
    is_its_title, in_a_manual = label in map(_words, titles), MANUAL.search(_words(parts.hostname + parts.path))
    if is_command:
        return not (is_its_title and (in_a_manual or parts.query or label.count(" ") > 1))
    if parts.query or any(map(ID.fullmatch, segments)):
        return not is_its_title and not SHOWS.search(_words(parts.path)) and bool(parts.query or not in_a_manual)
    # /wiki/Otters/delete. A manual spells a method's name in lower case, and a wiki its titles with a capital.
    return text.strip()[:1].isupper() and not in_a_manual and any(SURE.fullmatch(s.lstrip("_")) for s in segments)


def _query_of(parts: Parts) -> list[tuple[str, str]]:
    return parse_qsl(parts.query.replace(";", "&"), keep_blank_values=True)


def _words(text: str) -> str:
    return " ".join(WORD.findall(text)).lower()


def _is_a_file(segment: str) -> bool:
    return bool(FILE.search(segment)) and not PROGRAM.search(segment)


def _is_an_id(name: str, value: str) -> bool:
    return bool(ID_NAME.fullmatch(_words(name)) or (ID.fullmatch(value) and not NUMBERED_VIEW.fullmatch(name)))


def _parameter_acts(name: str, value: str) -> bool:
    """?action=delete, ?task=article.trash or ?delete=17."""
    if name == "_method" or OPERATION.fullmatch(_words(name)):
        words = _words(value)
        return bool(ANY.fullmatch(words) or any(map(SURE.fullmatch, words.split())))
    return bool(SURE.fullmatch(_words(name))) and value not in ("0", "false", "no")


def _path_acts(path: str, query_names_an_id: bool) -> bool:
    segments = [unquote_plus(each) for each in path.split("/") if each]
    if not segments:
        return False
    if query_names_an_id and not _is_a_file(segments[-1]):  # /page/delete?id=1, /secure/DeleteIssue.jspa?id=1
        words = _words(PROGRAM.sub("", segments[-1]))
        if ANY.fullmatch(words) or STARTS_WITH_A_VERB.fullmatch(words):
            return True
    for first, second in pairwise(segments):
        if ID.fullmatch(second) and " " not in first and SURE.fullmatch(_words(first)):  # /Movies/Delete/5
            return True
        is_plain = re.fullmatch("[a-z][a-zA-Z_-]*", second)  # a title after an id has capitals or spaces
        if (ID.fullmatch(first) or first == "action") and is_plain and ANY.fullmatch(_words(second)):  # /issues/5/close
            return True
    return False

"""An HTML parser's time grows with the square of the nesting. This refuses such a page before it uses up its budget."""

import re

MAX_NESTING = 2000
CHUNK = 4096
TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][\w:-]*)[^<>]*?(/?)>", re.S | re.I)
NEVER_NEST = frozenset("a area base br col embed hr img input link meta param source track wbr".split())
ENDED_BY_THE_NEXT = frozenset("dd dt li option p td th tr".split())
LISTS = frozenset("dl ol table ul".split())


def is_too_deep(html: str) -> bool:
    if not _may_be_too_deep(html):
        return False
    stack: list[str] = []
    for _, closing, name, self_closing in TAG.findall(html):
        name = name.lower()
        if not name or name in NEVER_NEST or (self_closing and ("svg" in stack[-50:] or "math" in stack[-50:])):
            continue
        recent = stack[-50:]
        if name in recent:
            place = len(recent) - 1 - recent[::-1].index(name)
            if closing or (name in ENDED_BY_THE_NEXT and LISTS.isdisjoint(recent[place:])):
                del stack[place - len(recent) :]  # with whatever was left open inside it
        if not closing:
            stack.append(name)
            if len(stack) > MAX_NESTING:
                return True
    return False


def _may_be_too_deep(html: str) -> bool:
    unclosed = 0
    for start in range(0, len(html), CHUNK):
        opened = html.count("<", start, start + CHUNK) - 2 * html.count("</", start, start + CHUNK + 1)
        if (unclosed := max(0, unclosed + opened)) > MAX_NESTING:
            return True
    return False

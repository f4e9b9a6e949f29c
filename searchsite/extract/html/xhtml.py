"""A page that is served as XML may close any element in its opening tag. To an HTML parser, <script/> never ends."""

import re

SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|input|link|meta)\b)([a-z][\w:-]*+)([^<>]*+)(?<=/)>")


def as_html(xhtml: str) -> str:
    return SELF_CLOSED.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", xhtml)

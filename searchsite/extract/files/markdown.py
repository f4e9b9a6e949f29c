"""Markdown as GitHub shows it: with tables, front matter, and an anchor for each heading."""

import re
from collections import Counter
from itertools import pairwise

from markdown_it import MarkdownIt

from searchsite.extract.files import Converted

FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=[\w-]+ ?[:=])(.*?)^\1[ \t\r]*$", re.DOTALL | re.MULTILINE)
FIELD = re.compile(r"^(\w+) ?[:=](.*)", re.MULTILINE)  # YAML or TOML, as far as it stays on one line


def convert(text: str) -> Converted:
    fields = {}
    if front := FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip().strip("\"'") for name, value in FIELD.findall(front[2])}
        text = text[front.end() :]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens, seen = parser.parse(text), Counter[str]()
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(each.content for each in following.children or () if each.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            token.attrSet("id", f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    html = parser.renderer.render(tokens, parser.options, {})
    title, author, date, language = (fields.get(name, "") for name in ("title", "author", "date", "lang"))
    return Converted(html, title, author, created=date, language=language)

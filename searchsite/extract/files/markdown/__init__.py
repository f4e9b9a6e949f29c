"""Markdown as documentation is written: GitHub's, and the dialects of MkDocs, Docusaurus, MyST and wikis."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from html import escape
from itertools import pairwise

import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from searchsite.extract.files import Converted
from searchsite.extract.files.markdown.dialects import dialects_plugin
from searchsite.extract.files.markdown.mdx import is_mdx, mdx_plugin

FRONT_MATTER = re.compile(
    r"""(---|\+\+\+)[ \t]*\n(?=(?:[ \t]*(?:\#.*)?\n){0,20}["']?[\w-]+["']? *[:=])((?s:.*?))^(?:\1|\.\.\.)[ \t]*$""",
    re.MULTILINE,
)
FIELD = re.compile(r"^(\w+) ?[:=](.*)", re.MULTILINE)
LONGEST_PARSED = 50_000  # characters of front matter: the YAML parser is slow
# {#id}, {: #id .class}, and MDX's \{#id} and {/* #id */}
HEADING_ATTRIBUTES = re.compile(r"\\?\{(?::|/\*)? ?(?:\.[\w-]+ ?){0,9}(?:#([^\s{}]+)[^{}]{0,200})?(?<!\{)\}$")


def convert(text: str, file_name: str = "") -> Converted:
    text, fields = re.sub("\r\n?", "\n", text), {}
    if front := FRONT_MATTER.match(text):
        text, fields = text[front.end() :], _fields_in(front[2], is_toml=front[1] == "+++")
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(deflist_plugin).use(footnote_plugin, inline=False).use(tasklists_plugin).use(dialects_plugin)
    if is_mdx(text, file_name):
        parser.use(mdx_plugin)
    parser.core.ruler.after("block", "own_ids", _take_own_ids)
    parser.core.ruler.push("github_ids", _add_github_ids)

    def field(*names: str) -> str:
        return next((text for name in names if (text := _text_of(fields.get(name)))), "")

    head = {"description": field("description", "summary", "excerpt"), "tags": field("tags", "tag")}
    head |= {name: field(name) for name in ("keywords", "version")}
    return Converted(
        "".join(f'<meta name="{name}" content="{escape(value)}">' for name, value in head.items())
        + parser.render(text),
        title=field("title"),
        author=field("author", "authors"),
        created=field("date", "published", "created", "pubdate", "publishdate"),
        modified=field("lastmod", "updated", "last_modified_at", "modified"),
        language=field("lang", "language"),
    )


def _fields_in(source: str, *, is_toml: bool) -> dict[str, object]:
    """YAML is read as strings, or version 1.10 would be 1.1. Of what does not parse, the simple lines count."""
    fields: object = None
    if len(source) <= LONGEST_PARSED:
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            fields = tomllib.loads(source, parse_float=str) if is_toml else yaml.load(source, yaml.BaseLoader)
    if not isinstance(fields, dict):
        fields = {name: value.strip().strip("\"'[]") for name, value in FIELD.findall(source)}
    return {str(name).lower(): value for name, value in fields.items()}


def _text_of(value: object) -> str:
    """A list has commas between its items. An author or a tag may be a table that has its name."""
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") or item.get("label") if isinstance(item, Mapping) else item for item in items[:100])
    return ", ".join(
        str(name) for name in names if name not in (None, "", "null", "~") and not isinstance(name, list | dict)
    )


def _take_own_ids(state: StateCore) -> None:
    for token, following in pairwise(state.tokens):
        if token.type == "heading_open" and (found := HEADING_ATTRIBUTES.search(following.content)):
            following.content = following.content[: found.start()].rstrip()
            if found[1]:
                token.attrSet("id", found[1])


def _add_github_ids(state: StateCore) -> None:
    seen = Counter[str]()
    for token, following in pairwise(state.tokens):
        if token.type == "heading_open" and not token.attrGet("id"):
            words = "".join(each.content for each in following.children or () if each.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            token.attrSet("id", f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1

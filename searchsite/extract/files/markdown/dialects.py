"""What documentation tools add to Markdown: boxes, tabs, comments, wiki links and formulas."""

import re
from html import escape
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from searchsite.extract.html.formulas import DELIMITED_OR_IN_DOLLARS, tex_as_text, tex_in

BOX, END_OF_BOX = '<div class="admonition">', "</div>"
INDENTED_BOX = re.compile(r"""(?:!!!|\?\?\?\+?) +([\w-]+)[\w -]*(?:["'](.*)["'])?|===[!+]{0,2} +()["'](.+)["']""")
COLON_FENCE = re.compile(r":{3,} *\{?\.?([\w-]*)\}? *(.*)")
ALERT = re.compile(r"\[!(\w+)\][+-]? *(.*)")
MYST_BOX = re.compile(
    r"\{(note|tip|hint|warning|caution|danger|error|important|attention|seealso|admonition|dropdown|tab-set|tab-item)\}"
    r" *(.*)"
)
MYST_OPTIONS = re.compile(r"(?::[\w-]+:.*(?:\n|$))*")
UNNAMED = ("", "admonition", "tabs", "tab-set", "code-group", "grid")  # these show no title of their own
# Whole lines that a site's generator replaces: Hugo's, Liquid's and GitBook's tags, and a table of contents.
TEMPLATE_TAG = re.compile(r"\{\{[<%](?:(?!\}\}).)*\}\}|\{%(?:(?!%\}).)*%\}|(?i:\[toc\]|\[\[_?toc_?\]\])|\([\w-]+\)=")
LABEL = re.compile(r"""(?:\b(?:label|title|name|header)=|\btab )(?:"([^"]*)"|'([^']*)')""")
COMMENT = re.compile(r"\{/\*|(?<!\S)%%(?!\w+$)|\{%-? ?comment ?-?%\}", re.MULTILINE)
COMMENT_ENDS = {"{/": re.compile(r"\*/ ?\}"), "%%": re.compile("%%"), "{%": re.compile(r"\{%-? ?endcomment ?-?%\}")}
WIKI_LINK = re.compile(
    r"(!?)\[\[(?![\s\d,.-]*\]|[\s:'\"])([^\[\]|#\n]*)(?:#([^\[\]|\n]+))?(?:\|([^\[\]\n]+))?\]\](?!\()"
)
LOOKS_LIKE_TEX = re.compile(r"\\[a-zA-Z]|[\^=]|_[{\d]")  # in plain Markdown, \( and \[ are only brackets
INTERRUPTS: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}


def dialects_plugin(md: MarkdownIt) -> None:
    md.use(dollarmath_plugin, renderer=lambda tex, _: escape(tex_as_text(tex)), allow_blank_lines=False)
    md.use(amsmath_plugin, renderer=lambda tex: escape(tex_as_text(tex)))
    md.inline.ruler.at("math_inline", _formula)  # the plugin's takes $HOME/$USER for one
    md.inline.ruler.before("link", "wiki_link", _wiki_link)
    md.inline.ruler.before("link", "comment", _comment_in_a_line)
    for rule in (_indented_box, _one_line_of_markup, _comment):
        md.block.ruler.before("fence", rule.__name__, rule, INTERRUPTS)
    md.core.ruler.after("block", "alerts", _name_alerts)
    md.core.ruler.after("block", "fences", _read_fences)


def legend(label: str) -> str:
    return f"<legend>{escape(label)}</legend>" if label else ""


def label_in(tag: str) -> str:
    return (found[1] or found[2] or "") if (found := LABEL.search(tag)) else ""


def start_of(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def put_html(state: StateBlock, html: str, line: int, end: int) -> None:
    """In place of the lines from `line` up to the one that has the offset `end`."""
    state.push("html_block", "", 0).content = html
    while state.eMarks[line] < end:
        line += 1
    state.line = line + 1


def ends_its_line(source: str, offset: int) -> bool:
    return not source[offset : offset + 200].partition("\n")[0].strip()


def _line(state: StateBlock, line: int) -> str:
    return "" if state.is_code_block(line) else state.src[start_of(state, line) : state.eMarks[line]].rstrip()


def _opening(md: MarkdownIt, kind: str, title: str | None) -> str:
    title = title if title is not None else "" if kind in UNNAMED else kind.capitalize()
    return BOX + (f"<legend>{md.renderInline(title)}</legend>" if title else "")


def _indented_box(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs' `!!! tip "Title"` and `=== "Tab"`, over their indented content."""
    if not (found := INDENTED_BOX.fullmatch(_line(state, start))) or silent:
        return bool(found)
    stop = start + 1
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= state.sCount[start] + 2):
        stop += 1
    state.push("html_block", "", 0).content = _opening(state.md, found[1] or "", found[4] or found[2])
    outer = state.blkIndent, state.lineMax
    indents = (state.sCount[line] for line in range(start + 1, stop) if not state.isEmpty(line))
    state.blkIndent, state.lineMax = min((state.sCount[start] + 4, *indents)), stop
    state.md.block.tokenize(state, start + 1, stop)
    state.blkIndent, state.lineMax = outer
    state.push("html_block", "", 0).content = END_OF_BOX
    state.line = stop
    return True


def _one_line_of_markup(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """`:::tip[Title]`, the `:::` that ends it, or a template's tag."""
    line, last = _line(state, start), start
    if fence := COLON_FENCE.fullmatch(line):
        title = label_in(fence[2]) or re.sub(r"\{[^{}]*\}$|^\[|\](?:\{[^{}]*\})?$", "", fence[2])
        html = _opening(state.md, fence[1], title or None) if fence[1] else END_OF_BOX
        while fence[1] and last + 1 < state.lineMax and re.match(r":[\w-]+:(?: |$)", _line(state, last + 1)):
            last += 1  # MyST's options
    elif TEMPLATE_TAG.fullmatch(line) and not COMMENT.match(line):
        html = legend(label_in(line))
    else:
        return False
    if not silent:
        put_html(state, html, start, state.eMarks[last])
    return True


def _end_of_comment(source: str, offset: int, limit: int) -> int:
    opening = COMMENT.match(source, offset, limit)
    closing = opening and COMMENT_ENDS[opening[0][:2]].search(source, opening.end(), limit)
    return closing.end() if closing else 0


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One that starts a line may have empty lines in it. What follows it on its last line is read as a paragraph."""
    offset, limit = start_of(state, start), state.eMarks[end - 1]
    if not _line(state, start) or not (stop := _end_of_comment(state.src, offset, limit)):
        return False
    if stop < state.eMarks[start]:  # it is part of a line
        return False
    if not silent:
        put_html(state, "", start, stop)
        rest = state.push("inline", "", 0)
        rest.content, rest.children = state.src[stop : state.eMarks[state.line - 1]], []
    return True


def _comment_in_a_line(state: StateInline, _silent: bool) -> bool:
    if stop := _end_of_comment(state.src, state.pos, state.posMax):
        state.pos = stop
    return bool(stop)


def _formula(state: StateInline, silent: bool) -> bool:
    found = DELIMITED_OR_IN_DOLLARS.match(state.src, state.pos, state.posMax)
    if not found or (found[0][0] != "$" and not LOOKS_LIKE_TEX.search(tex_in(found))):
        return False
    if not silent:
        state.pending += tex_as_text(tex_in(found).strip("`"))
    state.pos = found.end()
    return True


def _wiki_link(state: StateInline, silent: bool) -> bool:
    """[[Page#Heading|label]] leads to Page.md in the same folder."""
    if not (found := WIKI_LINK.match(state.src, state.pos, state.posMax)):
        return False
    is_embedded, page, heading, label = (each.strip() for each in found.groups(""))
    has_suffix = re.search(r"\.[a-z]\w{1,3}$", page)
    href = page if "://" in page else quote(page if has_suffix or not page else f"{page}.md")
    href += f"#{quote(heading.lower().replace(' ', '-'))}" if heading else ""
    text = "" if is_embedded and has_suffix else label or " › ".join(filter(None, (page, heading)))
    if not silent:
        state.push("html_inline", "", 0).content = f'<a href="{escape(href)}">{escape(text)}</a>'
    state.pos = found.end()
    return True


def _name_alerts(state: StateCore) -> None:
    """A quotation that starts with [!NOTE]."""
    tokens = state.tokens
    for quotation, paragraph, text in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (quotation.type, paragraph.type) == ("blockquote_open", "paragraph_open") and (
            found := ALERT.match(text.content)
        ):
            quotation.type, quotation.content = "html_block", f"<blockquote>{legend(found[2] or found[1].capitalize())}"
            text.content = text.content[found.end() :].lstrip()


def _read_fences(state: StateCore) -> None:
    """Some hold no code: a formula, or one of MyST's boxes."""
    for token in state.tokens:
        if token.type != "fence":
            continue
        body = MYST_OPTIONS.sub("", token.content, count=1)
        if token.info.strip() in ("math", "{math}"):
            token.type, token.content = "html_block", f"<p>{escape(tex_as_text(body))}</p>"
        elif box := MYST_BOX.match(token.info):
            html = _opening(state.md, box[1], box[2] or None) + state.md.render(body) + END_OF_BOX
            token.type, token.content = "html_block", html
        elif token.info.strip() == "mdx-code-block":
            token.type, token.content = "html_block", state.md.render(body)

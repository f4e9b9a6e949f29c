"""MDX: Markdown with components. Their text, labels and links are read, and their code is not."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from searchsite.extract.files.markdown.dialects import INTERRUPTS, ends_its_line, label_in, legend, put_html, start_of

FENCED = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1", re.DOTALL | re.MULTILINE)
SIGN_OF_MDX = re.compile(r"""^import [^\n]{1,200} from ['"][@.]|^<Tab(?:s|Item)\b""", re.MULTILINE)
MODULE_CODE = re.compile(
    r"""import (?:['"{*]|\w+(?:,| from ['"]))|export (?:const|let|var|default|function|async|[{*])"""
)
TAG = re.compile(r"<(/?)([A-Za-z][\w.-]*(?=[\s/>])|(?=>))")
TOKEN = re.compile(r""""[^"\n]*"|(?<!\w)'[^'\n]*'|`[^`]*`|[{}>]|\n[ \t]*\n""")
ATTRIBUTE = re.compile(r"""\s([\w-]+)=("[^"]*"|'[^']*')""")
SHOWN_EXPRESSION = re.compile(r"""\{(?:\s*(["'`])(.*)\1\s*|\w+)\}""", re.DOTALL)
LONGEST_CODE = 20_000


def is_mdx(text: str, file_name: str) -> bool:
    """Docusaurus reads .md files as MDX too."""
    return file_name.lower().endswith(".mdx") or bool(SIGN_OF_MDX.search(FENCED.sub("", text)))


def mdx_plugin(md: MarkdownIt) -> None:
    """Indentation means nothing in MDX, and Markdown goes on inside any element."""
    md.disable(["code", "html_block"])
    md.block.ruler.before("fence", "mdx_module", _module_code)
    md.block.ruler.before("fence", "mdx_markup", _markup_on_its_own_lines, INTERRUPTS)
    md.inline.ruler.before("html_inline", "mdx_markup", _markup_in_a_line)


def _end_of(source: str, start: int, limit: int, closer: str) -> int:
    """The offset after the first `closer` that stands in no string and no braces, or 0."""
    depth = 0
    for token in TOKEN.finditer(source, start, min(limit, start + LONGEST_CODE)):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth <= 0 and token[0][0] == closer:
            return token.end()
    return 0


def _markup_at(source: str, start: int, limit: int) -> tuple[str, int]:
    """A tag or an expression as HTML, and its end, which is 0 if there is none."""
    if source.startswith("<!--", start):
        return "", end + 3 if (end := source.find("-->", start, limit)) >= 0 else 0
    if source.startswith("{", start) and (end := _end_of(source, start, limit, "}")):
        shown = SHOWN_EXPRESSION.fullmatch(source, start, end)
        return escape(shown[2] if shown[1] else shown[0]) if shown else "", end
    if not (tag := TAG.match(source, start, limit)) or not (end := _end_of(source, start, limit, ">")):
        return "", 0
    markup, (is_closing, name) = source[start:end], tag.groups()
    attributes, is_empty = dict(ATTRIBUTE.findall(markup)), markup.endswith("/>")
    if name[:1].islower():
        pairs = "".join(f" {attribute}={value}" for attribute, value in attributes.items())
        return f"<{is_closing}{name}{pairs}>" + (f"</{name}>" if is_empty and name != "br" else ""), end
    label = label_in(markup) or (attributes.get("value", "")[1:-1] if name == "TabItem" else "")
    href = attributes.get("href") or attributes.get("to")
    return (f"<a href={href}></a>" if href else "") + legend(label), end


def _module_code(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    """An import or an export goes on up to an empty line."""
    offset, limit = start_of(state, start), state.eMarks[end - 1]
    if state.tShift[start] or not MODULE_CODE.match(state.src, offset):
        return False
    stop = _end_of(state.src, offset, limit, "\n")
    put_html(state, "", start, stop - 1 if stop else limit if limit - offset < LONGEST_CODE else offset)
    return True


def _markup_on_its_own_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    html, stop = _markup_at(state.src, start_of(state, start), state.eMarks[end - 1])
    if not stop or not ends_its_line(state.src, stop):
        return False
    if not silent:
        put_html(state, html or "<p></p>", start, stop)
    return True


def _markup_in_a_line(state: StateInline, silent: bool) -> bool:
    html, stop = _markup_at(state.src, state.pos, state.posMax)
    if stop:
        if not silent:
            state.push("html_inline", "", 0).content = html
        state.pos = stop
    return bool(stop)

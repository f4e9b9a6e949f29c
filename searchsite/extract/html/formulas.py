"""A formula as one line of text, whether the page has it as MathML, or as TeX for a script to draw."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.visibility import lineage, sibling_of

FORMULA_SOURCES = ("annotation", "annotation-xml", "mphantom")
JOINTS = {"msup": ("^",), "msub": ("_",), "msubsup": ("_", "^"), "munderover": ("_", "^"), "munder": ("_",)}
JOINTS |= {"mfrac": ("/",), "mroot": ("^1/",)}
INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
MAX_FORMULA_DEPTH = 50
LONGEST_TEX = 5000

# Between single dollars stands no price: "$5 or $10" has a space before the second, "$5-$10" a digit after it.
IN_DOLLARS = r"(?<![\w$\\])\$(?![\s$])([^$\n]{1,500})(?<![\s\\])\$(?![\w$])"
TEX = f".{{1,{LONGEST_TEX}}}?"
IN_OTHER_SIGNS = (
    rf"\\\(({TEX})\\\)|\\\[({TEX})\\\]|\$\$({TEX})\$\$|(\\begin\{{(?P<name>\w+\*?)\}}{TEX}\\end\{{(?P=name)\}})"
)
DELIMITED = re.compile(IN_OTHER_SIGNS, re.DOTALL)
DELIMITED_OR_IN_DOLLARS = re.compile(f"{IN_OTHER_SIGNS}|{IN_DOLLARS}", re.DOTALL)
MARKED = ".math, .arithmatex, math-renderer"
TYPESETTER = re.compile("mathjax|katex", re.IGNORECASE)
TAKES_DOLLARS = re.compile(r"""['"]\$['"]""")
VERBATIM = frozenset("pre code kbd samp script style textarea math".split())


def tex_as_text(tex: str) -> str:
    if not tex:
        return ""
    from searchsite.extract import equations  # few pages need it

    return equations.as_text(tex[:LONGEST_TEX])


def tex_in(match: re.Match[str]) -> str:
    return next(filter(None, match.groups()))


def write_out_tex(tree: LexborHTMLParser) -> None:
    """In the elements that are marked as formulas, and everywhere on a page that loads MathJax or KaTeX."""
    for node in tree.css('script[type^="math/tex"]'):
        while (drawing := sibling_of(node, "prev")) and (drawing.attributes.get("class") or "").startswith("MathJax"):
            drawing.decompose(recursive=False)
        node.replace_with(f" {tex_as_text(node.text())} ")
    for node in reversed(tree.css("code.language-math")):
        if node.css_first("math") is None:
            node.replace_with(tex_as_text(node.text()))
    for node in tree.css("img.math[alt], .math img[alt], img.latex[alt], img[class*=math-fallback][alt]"):
        node.attrs["alt"] = tex_as_text(node.attributes["alt"] or "")
    for node in reversed(tree.css(".eqno a")):  # the ¶ between a formula and its number
        node.replace_with(" ")
    scripts = [script.html or "" for script in tree.css("script")]
    if tree.body and (typesetters := list(filter(TYPESETTER.search, scripts))):
        _replace_in(tree.body, DELIMITED_OR_IN_DOLLARS if any(map(TAKES_DOLLARS.search, typesetters)) else DELIMITED)
    for node in tree.css(MARKED):
        _replace_in(node, DELIMITED_OR_IN_DOLLARS)


def _replace_in(root: LexborNode, delimited: re.Pattern[str]) -> None:
    for node in [node for node in root.traverse(include_text=True) if delimited.search(node.text_content or "")]:
        if VERBATIM.isdisjoint(outer.tag for outer in lineage(node.parent)):
            node.replace_with(delimited.sub(lambda match: tex_as_text(tex_in(match)), node.text_content or ""))


def mathml_as_text(math: LexborNode) -> str:
    """MathML as a line of text: x^2, (a+b)/c."""
    source = math.attributes.get("alttext") or ""
    return " ".join(_mathml(math, 0).translate(INVISIBLE_OPERATORS).split()) or tex_as_text(source)


def _mathml(node: LexborNode, depth: int) -> str:
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > MAX_FORMULA_DEPTH:
        text = node.text(strip=True)
        return f" {text} " if node.tag in ("mtext", "mspace") or (node.tag == "mi" and len(text) > 1) else text
    parts = [_mathml(child, depth + 1) for child in children if child.tag not in FORMULA_SOURCES]
    joints = JOINTS.get(node.tag or "", ())
    if joints and len(parts) == len(joints) + 1:
        first = _grouped(parts[0]) if node.tag == "mfrac" else parts[0].rstrip()
        return first + "".join(joint + _grouped(part) for joint, part in zip(joints, parts[1:], strict=True)) + " "
    if node.tag == "msqrt":
        return f"√{_grouped(''.join(parts))} "
    return (" " if node.tag in ("mtable", "mtr") else "").join(parts)


def _grouped(text: str) -> str:
    text = text.strip()
    return text if text.isalnum() or len(text) == 1 else f"({text})"

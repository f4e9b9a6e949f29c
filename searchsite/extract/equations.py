"""An equation in TeX as a line of text, like a page's MathML: (a+b)/2, x^2, √π."""

import logging
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

# What pylatexenc lacks, or lays out so that it reads otherwise. Each function takes a command's arguments.
COMMANDS: dict[str, tuple[str, Callable[..., str]]] = {
    "frac": ("{{", lambda above, below: f"{_grouped(above)}/{_grouped(below)} "),
    "sqrt": ("[{", lambda degree, of: f"{_grouped(of)}^(1/{degree}) " if degree else f"√{_grouped(of)} "),
    "overset": ("{{", lambda above, base: f"{base}^{_grouped(above)} "),
    "underset": ("{{", lambda below, base: f"{base}_{_grouped(below)} "),
    "operatorname": ("*{", lambda _, name: f" {name} "),
    "mathrm": ("{", lambda text: f" {text} " if len(text) > 1 and text.isalpha() else text),
    "phantom": ("{", lambda _: ""),
    **dict.fromkeys(("mathbb", "mathbf", "mathcal", "mathfrak", "mathit", "mathsf", "mathtt"), ("{", str)),
}
SIGNS = {
    "atop": " ", "beth": "ℶ", "bigodot": "⨀", "bigoplus": "⨁", "bigotimes": "⨂", "bigsqcup": "⨆", "biguplus": "⨄",
    "coloneqq": "≔", "iddots": "⋰", "iiiint": "⨌", "models": "⊨", "ne": "≠", "neg": "¬", "oiint": "∯", "oiiint": "∰",
    "Vert": "‖", "textasciicircum": "^", "limits": "", "nolimits": "", "left": "", "middle": "", "right": "",
}  # fmt: skip
SPACE_BEFORE_A_SIGN = re.compile(r" (?=[\^_)/,;])")


@lru_cache(maxsize=1024)  # a page has the same x many times
def as_text(tex: str) -> str:
    try:
        return _written_out(tex)
    except (LookupError, AttributeError, TypeError, ValueError, RecursionError):  # how pylatexenc meets broken TeX
        return " ".join(re.sub(r"[\\{}]", " ", tex).split())


def _written_out(tex: str) -> str:
    for missing in (r"\left.", r"\right."):  # a bracket that is not drawn
        tex = tex.replace(missing, "")
    nodes = latexwalker.LatexWalker(tex, _grammar(), tolerant_parsing=True).get_latex_nodes()[0]
    text = " ".join(_Writer(strict_latex_spaces=True).nodelist_to_text(nodes).split())
    return SPACE_BEFORE_A_SIGN.sub("", text)


@cache
def _grammar() -> Any:
    logging.getLogger("pylatexenc").setLevel(logging.ERROR)  # it warns of each missing argument
    grammar = latexwalker.get_default_latex_context_db()
    commands = [macrospec.MacroSpec(name, arguments) for name, (arguments, _) in COMMANDS.items()]
    grammar.add_context_category("equations", commands, prepend=True)
    return grammar.filter_context(exclude_categories=["nonascii-specials"])  # f'' has no quotation mark


class _Writer(latex2text.LatexNodes2Text):  # type: ignore[misc]
    def macro_node_to_text(self, node: Any) -> str:
        name = node.macroname
        if name in COMMANDS and node.nodeargd:
            arguments = (self.node_to_text(each).strip() if each else "" for each in node.nodeargd.argnlist)
            return COMMANDS[name][1](*arguments)
        text = SIGNS[name] if name in SIGNS else str(super().macro_node_to_text(node))
        is_a_function = text == name or (name not in SIGNS and not self.latex_context.get_macro_spec(name))
        return (
            f" {name} " if is_a_function and name.isalpha() and not (node.nodeargd and node.nodeargd.argnlist) else text
        )

    def group_node_to_text(self, node: Any) -> str:
        text = str(super().group_node_to_text(node))
        return f"{_grouped(text)} " if node.parsing_state.s[node.pos - 1 : node.pos] in ("^", "_") else text

    def environment_node_to_text(self, node: Any) -> str:
        """A matrix or a set of equations, with semicolons between its rows."""
        rows = "; ".join(filter(None, map(str.strip, self.nodelist_to_text(node.nodelist).splitlines())))
        brackets = {"pmatrix": "()", "bmatrix": "[]", "vmatrix": "||"}.get(node.environmentname, "  ")
        return f"{brackets[0]}{rows}{brackets[1]}"


def _grouped(text: str) -> str:
    text = text.strip()
    return text if text.isalnum() or len(text) <= 1 else f"({text})"

"""MathML as a line of text: x^2, (a+b)/c."""

from selectolax.lexbor import LexborNode

SOURCES = ("annotation", "annotation-xml", "mphantom")
JOINTS = {"msup": ("^",), "msub": ("_",), "msubsup": ("_", "^"), "munderover": ("_", "^"), "munder": ("_",)}
JOINTS |= {"mfrac": ("/",), "mroot": ("^1/",)}
INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
MAX_DEPTH = 50


def formula_text(math: LexborNode) -> str:
    return " ".join(_text(math, 0).translate(INVISIBLE_OPERATORS).split()) or math.attributes.get("alttext") or ""


def _text(node: LexborNode, depth: int) -> str:
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > MAX_DEPTH:
        text = node.text(strip=True)
        return f" {text} " if node.tag in ("mtext", "mspace") or (node.tag == "mi" and len(text) > 1) else text
    parts = [_text(child, depth + 1) for child in children if child.tag not in SOURCES]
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

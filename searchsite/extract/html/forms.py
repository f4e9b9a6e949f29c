"""Sign-in forms: what a browser would send, and whether the page holds anything else."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.encoding import decode_page

PASSWORD_FIELD = re.compile(rb"""=\s{0,8}["']?[Pp](?:assword|ASSWORD)\b""")
NOT_TYPED = frozenset("hidden checkbox radio submit image button reset file password search".split())
OUT_OF_SIGHT = ("[hidden]", "[style*='display:none']", "[style*='display: none']")
BESIDE_THE_CONTENT = ("header", "footer", "nav", "aside", "dialog:not([open])", ".modal", "#sidebar", *OUT_OF_SIGHT)
NOT_PROSE = "head, script, style, noscript, template, a, label, button, select, header, footer, nav, aside"
ASKS_TO_SIGN_IN = re.compile(
    r"\b(?:log|sign)[ -]?(?:in|on)\b|denied|authenticat"
    r"|anmeld|connexion|iniciar sesi|acced|inloggen|вход|登录|ログイン",
    re.IGNORECASE,
)
MOST_WORDS_ON_A_WALL = 30
MOST_WORDS_ON_A_TITLED_WALL = 150


@dataclass(frozen=True)
class SignInForm:
    action: str  # empty if a browser would not POST it by itself: a script sends it
    fields: list[tuple[str, str]]
    user_field: str
    password_field: str
    encoding: str
    is_wall: bool  # the page is there to show this form, and is no article with a sign-in box

    def filled_in(self, user: str, password: str) -> bytes:
        typed = {self.user_field: user, self.password_field: password}
        pairs = [(name, typed.get(name, value)) for name, value in self.fields]
        return urlencode(pairs, encoding=self.encoding, errors="xmlcharrefreplace").encode()


def may_have_a_form(body: bytes) -> bool:
    """A quick test, which spares most pages a second parse."""
    return (b"assword" in body or b"ASSWORD" in body) and bool(PASSWORD_FIELD.search(body))


def sign_in_form(body: bytes, content_type: str, url: str) -> SignInForm | None:
    """Of the forms that ask for one password, the one that asks for least else: signing up asks for more."""
    encoding, html = decode_page(body, content_type, url)
    tree = LexborHTMLParser(html)
    candidates = [(form, controls) for form, controls in _forms(tree) if len(_of_type(controls, "password")) == 1]
    candidates = [(form, controls) for form, controls in candidates if not _sets_a_password(controls)]
    if not candidates:
        return None
    form, controls = min(candidates, key=lambda each: (not _user_field(each[1]), len(_text_fields(each[1]))))
    (password,), user = _of_type(controls, "password"), _user_field(controls)
    action, fields = _action(tree, form, url) if _name(password) else "", _fields(controls)
    encoding = "utf-8" if encoding.startswith("utf") else encoding
    return SignInForm(action, fields, _name(user) if user else "", _name(password), encoding, _is_wall(tree, password))


def _forms(tree: LexborHTMLParser) -> list[tuple[LexborNode | None, list[LexborNode]]]:
    """Each form with its controls; None has those that belong to no form."""
    forms = {form.mem_id: form for form in tree.css("form")}
    by_id = {form.id: form for form in forms.values() if form.id}
    inside = {node.mem_id for node in tree.css("form *")}
    controls: dict[int, list[LexborNode]] = {}
    last = None
    for node in tree.css("form, input, select, textarea, button"):
        if node.tag == "form":
            last = node
        elif "disabled" not in node.attributes:
            # The parser leaves a <form> that stands among a table's rows empty, but it owns the controls after it.
            enclosing = last if last and (node.mem_id in inside or last.child is None) else None
            owner = by_id.get(node.attributes.get("form") or "", enclosing)
            controls.setdefault(owner.mem_id if owner else 0, []).append(node)
    return [(forms.get(key), nodes) for key, nodes in controls.items()]


def _name(control: LexborNode) -> str:
    return control.attributes.get("name") or ""


def _type(control: LexborNode) -> str:
    default = {"input": "text", "button": "submit"}.get(control.tag or "", control.tag or "")
    return (control.attributes.get("type") or default).lower()


def _of_type(controls: list[LexborNode], *types: str) -> list[LexborNode]:
    return [control for control in controls if _type(control) in types]


def _text_fields(controls: list[LexborNode]) -> list[LexborNode]:
    inputs = (control for control in controls if control.tag == "input" and _type(control) not in NOT_TYPED)
    return [control for control in inputs if not _is_a_trap(control)]


def _is_a_trap(field: LexborNode) -> bool:
    """A text field that no person sees or reaches catches robots, and must stay empty."""
    return any(map(field.css_matches, (*OUT_OF_SIGHT, "[tabindex='-1']")))


def _sets_a_password(controls: list[LexborNode]) -> bool:
    """Some sign-in forms say "new-password" too, to keep browsers from filling them in."""
    is_new = _of_type(controls, "password")[0].attributes.get("autocomplete") == "new-password"
    return is_new and len(_text_fields(controls)) > 1


def _user_field(controls: list[LexborNode]) -> LexborNode | None:
    fields = _text_fields(controls)
    marked = [field for field in fields if field.attributes.get("autocomplete") == "username"]
    before = _text_fields(controls[: [_type(control) for control in controls].index("password")])
    return next(iter(marked or before[::-1] or fields), None)


def _fields(controls: list[LexborNode]) -> list[tuple[str, str]]:
    """As when Enter is pressed, which also sends the first submit button."""
    fields, pressed = [], _of_type(controls, "submit")[:1]
    for control in filter(_name, controls):
        kind, value = _type(control), control.attributes.get("value") or ""
        if kind in ("checkbox", "radio"):
            fields += [(_name(control), value or "on")] * ("checked" in control.attributes)
        elif kind == "select":
            chosen = (control.css("option[selected]") or control.css("option"))[:1]
            fields += [(_name(control), each.attributes.get("value", each.text(strip=True)) or "") for each in chosen]
        elif kind not in ("submit", "image", "button", "reset", "file") or any(control is each for each in pressed):
            fields.append((_name(control), control.text() if kind == "textarea" else value))
    return fields


def _action(tree: LexborHTMLParser, form: LexborNode | None, url: str) -> str:
    if form is None or (form.attributes.get("method") or "").lower() != "post":
        return ""
    action, base = (form.attributes.get("action") or "").strip(), tree.css_first("base[href]")
    try:
        return urljoin(urljoin(url, base.attributes["href"] if base else ""), action) if action else url
    except ValueError:
        return ""


def _is_wall(tree: LexborHTMLParser, password: LexborNode) -> bool:
    if password.mem_id in {field.mem_id for place in BESIDE_THE_CONTENT for field in tree.css(f"{place} input")}:
        return False
    titles = " ".join(node.text() for node in tree.css("title, h1"))
    for node in reversed(tree.css(NOT_PROSE)):  # inner ones first
        node.decompose()
    text = tree.root.text(separator=" ") if tree.root else ""
    words = max(len(text.split()), len("".join(text.split())) // 8)  # some scripts have no spaces
    return words <= (MOST_WORDS_ON_A_TITLED_WALL if ASKS_TO_SIGN_IN.search(titles) else MOST_WORDS_ON_A_WALL)

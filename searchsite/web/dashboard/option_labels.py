"""What the pages call a site's options. Messages name one as a terminal does, such as `login_as`."""

import re

from django import forms

from searchsite.errors import InputError, OptionError

LABELS = {
    "name": "Source's name", "visible": "Visible to", "pages": "Most pages",
    "include": "Include", "exclude": "Exclude", "also": "Also",
    "login": "Sign-in form", "login_as": "Sign in as", "auth": "Basic auth or account",
    "header": "Header", "cookie": "Cookie", "proxy": "Proxy", "ca": "Private CA",
    "render": "Render", "content": "Main text", "ignore": "Leave out", "noindex": "Pages marked noindex",
    "link": "Files open at", "permissions": "A document's readers", "branch": "Git branch",
    "endpoint": "S3 server", "ssh_key": "SSH key",
}  # fmt: skip


def with_labels(text: object) -> str:
    return re.sub(r"`(\w+)`", lambda name: f"“{LABELS[name[1]]}”" if name[1] in LABELS else name[0], str(text))


def add_error(form: forms.BaseForm, name: str | None, error: InputError) -> None:
    """At the field `name`, unless the error says which option it is about. A parser's error begins with that."""
    name = error.option if isinstance(error, OptionError) and error.option in form.fields else name
    problem = str(error)
    if name and problem.startswith((f"{name} ", f"{name}:")):
        problem = f"“{form[name].label}”{problem.removeprefix(name)}"
    form.add_error(name, with_labels(problem))

from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.extract.html.forms import may_have_a_form, sign_in_form
from tests.support.web_server import filler

URL = "http://wiki.test/a/login?next=1"
FIELDS = "<input name=u><input type=password name=p>"
FORM = f"<form method=post>{FIELDS}</form>"


def form_in(html, charset="utf-8"):
    body = html.encode(charset)
    return sign_in_form(body, f"text/html; charset={charset}", URL) if may_have_a_form(body) else None


def sent(html):
    return parse_qsl(form_in(html).filled_in("ann", "s3cret").decode(), keep_blank_values=True)


def test_a_form_is_sent_as_a_browser_sends_it():
    html = """<form method=POST id=f><input type=hidden name=token value="a&amp;b"><input name=realm value=staff>
        <input type=email name=mail><input name=trap style="display:none"><input TYPE="Password" name=word>
        <input type=checkbox name=keep checked><input type=checkbox name=news><input name=off disabled>
        <select name=lang><option>de<option value=en selected>English</select>
        <button type=button name=show></button><button name=go value=1></button><input type=submit name=cancel>
        </form><input type=hidden name=outside value=yes form=f><input name=q>"""
    assert sent(html) == [
        ("token", "a&b"), ("realm", "staff"), ("mail", "ann"), ("trap", ""), ("word", "s3cret"), ("keep", "on"),
        ("lang", "en"), ("go", "1"), ("outside", "yes"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "html",
    [
        f"<form><input name=q></form>{FORM}",
        f"<form method=post><input name=name><input name=mail><input type=password name=new></form>{FORM}",
        f"<form method=post><input name=n><input type=password name=a><input type=password name=b></form>{FORM}",
        f"<table><form method=post><tr><td>{FIELDS}</td></tr></form></table>",
    ],
)
def test_the_sign_in_form_is_found_among_others_and_in_a_table(html):
    assert (sent(html), form_in(html).action) == ([("u", "ann"), ("p", "s3cret")], URL)


@pytest.mark.parametrize(
    ("html", "action"),
    [
        (f"<form method=post action=in>{FIELDS}", "http://wiki.test/a/in"),
        (f"<base href=/b/><form method=post action=in>{FIELDS}", "http://wiki.test/b/in"),
        (f"<form action=in>{FIELDS}", ""),
        (f"<form method=post action='http://[bad'>{FIELDS}", ""),
        (FIELDS, ""),
    ],
)
def test_a_form_has_an_action_only_if_a_browser_would_post_it(html, action):
    assert form_in(html).action == action


def test_a_form_is_filled_in_in_the_pages_encoding():
    assert form_in(FORM, "latin-1").filled_in("jörg", "é") == b"u=j%F6rg&p=%E9"


@pytest.mark.parametrize(
    ("html", "is_wall"),
    [
        (f"<h1>Willkommen</h1>{FORM}", True),
        (f"<nav>{filler(1, 300)}</nav>{FORM}<footer>{filler(2, 300)}</footer>", True),
        (f"<title>Sign in</title><p>{filler(1)}{FORM}", True),
        (f"<title>Otters</title><p>{filler(1)}{FORM}", False),
        (f"<title>A login form, explained</title><p>{filler(1, 300)}{FORM}", False),
        (f"<aside>{FORM}</aside><p>A short note.", False),
        (f"<p>A short note.<div hidden>{FORM}</div>", False),
        (f"<p>{'水獺は川に住む' * 60}{FORM}", False),
    ],
)
def test_a_wall_is_told_from_a_page_with_a_sign_in_box(html, is_wall):
    assert form_in(html).is_wall is is_wall


PIECES = "<form> </form> <table> <select\tname=s> <option> <a> <nav> <label> <button\tname=b> <input> <textarea> word"


@given(st.lists(st.sampled_from([*PIECES.split(" "), FIELDS, FORM])), st.text())
def test_whatever_the_markup_the_password_goes_into_the_password_field_alone(pieces, password):
    if form := form_in("".join(pieces)):
        pairs = parse_qsl(form.filled_in("ann", f"!{password}").decode())
        assert [name for name, value in pairs if value == f"!{password}"] == ["p"]

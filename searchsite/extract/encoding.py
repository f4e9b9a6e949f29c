"""From a response's bytes to text, as a browser does it."""

import re

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode

START_OF_A_DECLARATION = re.compile(rb"<(?=meta|\?xml)", re.IGNORECASE)


def decode_page(body: bytes, content_type: str, url: str | None = None) -> tuple[str, str]:
    """Its encoding and its text. Where nothing is declared, the URL's top-level domain helps to tell the encoding."""
    encoding, text = html_to_unicode(content_type, body, url=url)
    return encoding, text.replace("\0", "")


def decode_text(body: bytes, content_type: str, url: str | None = None) -> str:
    """For text that is no HTML: a <meta> in it is only quoted, and declares nothing."""
    encoding = html_encoding(content_type, START_OF_A_DECLARATION.sub(b" ", body), url=url)
    return to_unicode(body, encoding).removeprefix("\ufeff").replace("\0", "")

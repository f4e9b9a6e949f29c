"""What a PDF says about itself: in XMP, which viewers prefer, and in its older table of information."""

import io
import re
from contextlib import suppress
from typing import Any

from searchsite.extract.files import LEFT_BY_A_PROGRAM, Converted

DATE = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")


def properties_of(document: Any, body: bytes) -> Converted:
    old, new = document.get_metadata_dict(), _xmp(body)
    if LEFT_BY_A_PROGRAM.search(new.get("Title", "")[:500]):
        new["Title"] = ""
    title, author, keywords, *dates = (
        new.get(name) or old.get(name, "") for name in ("Title", "Author", "Keywords", "CreationDate", "ModDate")
    )
    created, modified = ("-".join(date.groups()) if (date := DATE.match(text)) else "" for text in dates)
    return Converted(title=title, author=author, created=created, modified=modified, keywords=keywords)


def _xmp(body: bytes) -> dict[str, str]:
    """pdfium does not give it. A stream's keys are never compressed, so most files need no second parser."""
    found: dict[str, str] = {}
    if b"/Metadata" not in body and b"/XML" not in body:
        return found
    from pypdf import PdfReader

    with suppress(Exception):  # whatever is wrong with its properties, the file's text can be read
        if xmp := PdfReader(io.BytesIO(body)).xmp_metadata:
            titles = xmp.dc_title or {}
            found["Title"] = titles.get("x-default") or next(iter(titles.values()), "")
            found["Author"] = ", ".join(xmp.dc_creator or ())
            found["Keywords"] = xmp.pdf_keywords or ", ".join(xmp.dc_subject or ())
            found["CreationDate"] = str(xmp.xmp_create_date or "")
    return found

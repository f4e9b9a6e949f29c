"""Small files that a test writes itself, and reading them as a crawl would."""

import io
import shutil
import zipfile
import zlib
from datetime import UTC, datetime

import pypdfium2
import pytest

from crawler.download.media import actual_media, format_of
from searchsite.extract.files import File, read_file

NOW = datetime(2030, 1, 1, tzinfo=UTC)
VAGUE = "application/octet-stream"


def read(body, name="", content_type=VAGUE, **headers):
    body = body.encode() if isinstance(body, str) else body
    read_as = format_of(actual_media(content_type, body[:2048], name), content_type, name)
    return read_file(File(body, "http://intranet.test/files/x", name, content_type, **headers), read_as, NOW)[1]


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def with_part(body, name, content):
    archive = zipfile.ZipFile(io.BytesIO(body))
    return zipped({part: archive.read(part) for part in archive.namelist()} | {name: content})


def line(text, y, size=10, x=50):
    return f"BT /F 1 Tf {size} 0 0 {size} {x} {y} Tm ({text}) Tj ET\n"


def stream(content, keys=""):
    return f"<<{keys}/Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(*pages, title="", bookmarks=(), more=(), catalog="", each_page="", resources="", info="", font="/Helvetica"):
    """Each page is its drawing commands. A bookmark is a title and the index of its page. `more` start at object 5."""
    first_page = 5 + len(more)
    first_mark = first_page + 2 * len(pages)
    kids = " ".join(f"{first_page + 2 * n} 0 R" for n in range(len(pages)))
    keys = f"{each_page}/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont{font}>>>>{resources}>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines 4 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title}){info}>>",
        f"<</First {first_mark} 0 R>>" if bookmarks else "<<>>",
        *more,
    ]
    for page in pages:
        packed = zlib.compress(page.encode("latin-1")).decode("latin-1")
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R{keys}>>")
        objects.append(stream(packed, "/Filter/FlateDecode"))
    for place, (name, index) in enumerate(bookmarks, 1):
        following = f"/Next {first_mark + place} 0 R" if place < len(bookmarks) else ""
        objects.append(f"<</Title({name})/Dest[{first_page + 2 * index} 0 R/Fit]{following}>>")
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R>>\nstartxref\n{len(file)}\n%%EOF"
    return (file + table + trailer).encode("latin-1")


def scanned(*lines):
    """A picture of these lines."""
    page = "".join(line(text, 720 - 16 * number, 12) for number, text in enumerate(lines))
    document = pypdfium2.PdfDocument(
        pdf(page, each_page="/CropBox[20 600 480 760]", font="/Times-Roman/Encoding/WinAnsiEncoding")
    )
    return document[0].render(scale=3, grayscale=True).to_pil().copy()


def saved(kind, first, *others):
    first.save(file := io.BytesIO(), kind, **({"save_all": True, "append_images": others} if others else {}))
    return file.getvalue()


def needs_tesseract():
    if not shutil.which("tesseract"):
        pytest.skip("needs tesseract-ocr and tesseract-ocr-deu")

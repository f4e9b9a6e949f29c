"""The formats that are read, each with the version of its extractor.

Raise a version when that format's extraction changes. Its stored pages are then fetched with no conditional request
and read anew, and no others are.
"""

from typing import NamedTuple

OOXML = "application/vnd.openxmlformats-officedocument."
ODF = "application/vnd.oasis.opendocument."


class Format(NamedTuple):
    name: str  # stored with each URL; at most five letters
    version: int
    kind: str = ""  # of its documents
    suffixes: tuple[str, ...] = ()
    types: tuple[str, ...] = ()  # each also stands for the longer ones that start with it, such as its templates'


HTML = Format("html", 5, "html", types=("text/html", "application/xhtml+xml"))
FEED = Format("list", 3)  # sitemaps and feeds
TEXT = Format("text", 4, "text", (".txt", ".rst"), ("text/plain", "text/x-rst"))
MARKDOWN = Format(
    "md", 2, "text", (".md", ".markdown", ".mdx"),
    ("text/markdown", "text/x-markdown", "text/x-web-markdown", "text/mdx"),
)  # fmt: skip
CSV = Format(
    "csv", 2, "sheet", (".csv", ".tsv"),
    ("text/csv", "text/x-csv", "application/csv", "text/comma-separated-values", "text/tab-separated-values"),
)  # fmt: skip
PDF = Format("pdf", 4, "pdf", (".pdf",), ("application/pdf", "application/x-pdf"))
WORD = Format(
    "word", 2, "document", (".docx", ".doc", ".docm", ".dotx"),
    (OOXML + "wordprocessingml", "application/msword", "application/vnd.ms-word"),
)  # fmt: skip
EXCEL = Format(
    "excel", 2, "sheet", (".xlsx", ".xls", ".xlsm", ".xlsb", ".xltx"),
    (OOXML + "spreadsheetml", "application/vnd.ms-excel", "application/msexcel", "application/x-msexcel"),
)  # fmt: skip
POWERPOINT = Format(
    "ppt", 2, "slides", (".pptx", ".ppt", ".pptm", ".ppsx", ".pps", ".potx"),
    (OOXML + "presentationml", "application/vnd.ms-powerpoint", "application/mspowerpoint"),
)  # fmt: skip
ODT = Format("odt", 2, "document", (".odt", ".ott"), (ODF + "text",))
ODS = Format("ods", 2, "sheet", (".ods", ".ots"), (ODF + "spreadsheet",))
ODP = Format("odp", 2, "slides", (".odp", ".otp"), (ODF + "presentation",))
RTF = Format("rtf", 2, "document", (".rtf",), ("application/rtf", "application/x-rtf", "text/rtf"))
EPUB = Format("epub", 2, "document", (".epub",), ("application/epub",))
IMAGE = Format(
    "image", 1, "image", (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".gif", ".bmp", ".jp2"),
    ("image/png", "image/jpeg", "image/tiff", "image/webp", "image/gif", "image/bmp", "image/jp2"),
)  # fmt: skip
OTHER = Format("other", 2)  # downloaded, and found to be none of these: raise its version when you add a format

OFFICE = (WORD, EXCEL, POWERPOINT, ODT, ODS, ODP, RTF, EPUB)
FORMATS = {each.name: each for each in (HTML, FEED, TEXT, MARKDOWN, CSV, PDF, *OFFICE, IMAGE, OTHER)}


def by_type(media_type: str) -> Format:
    return next((each for each in FORMATS.values() if media_type.startswith(each.types)), OTHER)


def by_name(file_name: str) -> Format:
    return next((each for each in FORMATS.values() if file_name.lower().endswith(each.suffixes)), OTHER)

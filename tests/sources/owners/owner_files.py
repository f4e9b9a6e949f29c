"""Owners' files, written the way that a site's own script would."""

import json

from tests.support.web_server import filler

ROOT = "https://example.org/"


def lines_of(pages, root=ROOT):
    """`pages` maps a path to its text."""
    records = [
        {"url": root + path.lstrip("/"), "title": filler(path, 2), "text": f"{text} {filler(root + path)}"}
        for path, text in pages.items()
    ]
    closing = {"format": "orbweave-site", "version": 1, "site": root, "pages": len(pages)}
    return [json.dumps(record).encode() + b"\n" for record in (*records, closing)]


def write(folder, pages, root=ROOT):
    path = folder / "site.jsonl"
    path.write_bytes(b"".join(lines_of(pages, root)))
    return path

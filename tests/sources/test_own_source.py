"""The example in the docs, installed as a package."""

import re
import sqlite3
import sys
from contextlib import closing

from searchsite.config import ROOT
from tests.sources.passes import titles, user


def test_the_example_is_found_by_its_entry_point_and_read(orbweave, tmp_path):
    text = (ROOT / "docs/guides/add-sources.md").read_text()
    [code], [entry] = re.findall(r"(?s)```python\n(.*?)```", text), re.findall(r'(?m)^faq = "(.*)"', text)
    (tmp_path / f"{entry.partition(':')[0]}.py").write_text(code)
    (tmp_path / "faq-1.dist-info").mkdir()
    (tmp_path / "faq-1.dist-info/METADATA").write_text("Name: faq\nVersion: 1\n")
    (tmp_path / "faq-1.dist-info/entry_points.txt").write_text(f"[orbweave.sources]\nfaq = {entry}\n")
    rows = [
        (1, "Printer", "Ask the otter.", None, "2026-01-01"),
        (2, "Pay", "Ask the otter first.", "hr", "2026-01-01"),
    ]
    with closing(sqlite3.connect(tmp_path / "faq.db")) as database, database:
        database.execute("CREATE TABLE faq (id, question, answer, team, edited)")
        database.executemany("INSERT INTO faq VALUES (?, ?, ?, ?, ?)", rows)
    orbweave.environment["PYTHONPATH"] = str(tmp_path)

    arguments = ["crawl", "dictionary", "-a", f"seeds=faq:{tmp_path}/faq.db", "-a", "visible=users"]
    assert orbweave.start(sys.executable, "-m", "scrapy", *arguments).ended().status == 0

    assert (titles("otter", user("ann")), titles("otter team:hr", user("bob", "hr"))) == (["Printer"], ["Pay"])

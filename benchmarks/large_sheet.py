"""A sheet of 200,000 rows: reading it as .xlsx against CSV, and a search that lists it against decoding it."""

import argparse
import json
import random
import statistics
import sys
import time
import zipfile
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from pathlib import Path

from benchmarks.harness import Installation, measure, verdict
from searchsite.config import ROOT
from searchsite.extract import formats
from searchsite.extract.files import File, read_file
from searchsite.text.documents import Document

ROWS, URL = 200_000, "http://localhost/zoo.csv"
ANIMALS, CITIES = "otter heron badger stoat weasel marten beaver lynx".split(), "Oslo Lima Quito Riga".split()
QUERIES = ("otter", "250000", "lynx riga", "in which city is the zebra")


def rows() -> list[list[object]]:
    chance = random.Random(1)
    table: list[list[object]] = [["id", "animal", "city", "weight", "pen"]]
    for number in range(ROWS):
        animal = "zebra" if number == ROWS * 3 // 4 else chance.choice(ANIMALS)
        table.append([100_000 + number, animal, chance.choice(CITIES), chance.randrange(10**5) / 100, number % 997])
    return table


def as_xlsx(table: list[list[object]]) -> bytes:
    """The tests' sample, with these rows on its first sheet."""

    def cell(value: object) -> str:
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in table)
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<worksheet xmlns="{namespace}"><sheetData>{data}</sheetData></worksheet>'
    sample = zipfile.ZipFile(ROOT / "tests/extract/files/samples/rooms.xlsx")
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sample.namelist():
            archive.writestr(name, sheet if name.endswith("/sheet1.xml") else sample.read(name))
    return file.getvalue()


def read(path: Path) -> Document | None:
    return read_file(File(path.read_bytes(), URL, path.name), formats.by_name(path.name), datetime.now(UTC))[1]


def search(path: str) -> None:
    """In the installation's own process."""
    from searchsite.corpus.db.locking import writing
    from searchsite.corpus.models import Page
    from searchsite.corpus.states import State
    from searchsite.corpus.writing import content
    from searchsite.corpus.writing.ingest import ingest
    from searchsite.corpus.writing.outcomes import Outcome
    from searchsite.search import engine

    with writing():
        ingest([Outcome(URL, State.INDEXED, status=200, document=read(Path(path)))])

    def seconds(call: Callable[[], object]) -> float:
        started = time.process_time()
        call()
        return time.process_time() - started

    assert "zebra" in engine.search("zebra").results[0].snippet
    searches = {query: seconds(partial(engine.search, query, closely=False)) for query in QUERIES}
    print(json.dumps([searches, seconds(lambda: content.decode("", Page.objects.get().content))]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read", type=Path, help="only read this file")
    if path := parser.parse_args().read:
        read(path)
        return
    table = rows()
    files = {"csv": "\n".join(",".join(map(str, row)) for row in table).encode(), "xlsx": as_xlsx(table)}
    with Installation() as orbweave:
        for suffix, body in files.items():
            (path := orbweave.home / f"zoo.{suffix}").write_bytes(body)
            usage = measure([sys.executable, "-m", "benchmarks.large_sheet", "--read", path], cwd=ROOT)
            print(f"Reading the {suffix}: {usage.cpu:.1f} s of CPU, {usage.peak_megabytes:.0f} MB")
        script = f"from benchmarks.large_sheet import search; search({str(orbweave.home / 'zoo.csv')!r})"
        output = orbweave.manage("shell", "-v0", "-c", script)
    searches, decoding = json.loads(output)
    print({query: f"{1000 * each:.0f} ms" for query, each in searches.items()}, f"decoding it: {decoding:.2f} s")
    verdict("The median search, against decoding", statistics.median(searches.values()) / decoding, at_most=0.5)


if __name__ == "__main__":
    main()

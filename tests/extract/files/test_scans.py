import asyncio
import io
import shutil

import pypdfium2
import pytest

from searchsite.extract import UnreadableError, formats, reading
from searchsite.extract.files import File
from searchsite.extract.ocr import cache, recognition
from searchsite.reasons import Reason
from tests.extract.files.making import line, needs_tesseract, pdf, saved, scanned

TESSERACT = shutil.which("tesseract")
LEASE = "The tenant keeps one pelican and pays 940 euros a month."


class Machine:
    """Has an empty cache, and no Tesseract until it is installed."""

    def __init__(self, folder, runner):
        self._folder, self._runner = folder, runner

    def install(self):
        script = self._folder / "tesseract"
        script.write_text(f'#!/bin/sh\necho "$@" >> {self._folder}/calls\nexec {TESSERACT} "$@"\n')
        script.chmod(0o700)
        return self

    def pages_read(self):
        return (self._folder / "calls").read_text().count("stdin")

    def read(self, body, name="scan.pdf", language="en"):
        file = File(body, f"http://intranet.test/{name}", name)
        return self._runner.run(reading.read(file, formats.by_name(name), language))


@pytest.fixture
def machine(tmp_path, monkeypatch):
    needs_tesseract()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(cache.home, "folder", lambda name: tmp_path)
    with asyncio.Runner() as runner:
        yield Machine(tmp_path, runner)


def merged(*bodies):
    document = pypdfium2.PdfDocument.new()
    for body in bodies:
        document.import_pages(pypdfium2.PdfDocument(body))
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_scans_wait_for_tesseract_say_so_and_are_then_read_once(machine, tmp_path):
    scan = saved("PDF", scanned(LEASE))
    mixed = merged(pdf(line("A typed cover.", 700)), scan)
    with pytest.raises(UnreadableError, match="Tesseract is not installed") as refusal:
        machine.read(scan)
    assert refusal.value.code == Reason.NO_OCR
    part = machine.read(mixed)
    assert (part.document.main_text(), part.code) == ("A typed cover.", Reason.NO_OCR)
    assert "without 1 of its 2 pages" in part.reason

    machine.install()
    for name in ("lease.pdf", "renamed.pdf"):
        whole = machine.read(mixed, name)
        assert (whole.document.blocks[1][1:3], whole.code) == ((LEASE, "page=2"), Reason.NONE)
    assert machine.pages_read() == 1
    assert not any(b"pelican" in path.read_bytes() for path in tmp_path.glob("*/*"))


def test_the_next_pass_goes_on_where_the_budget_ended(machine, monkeypatch):
    monkeypatch.setattr(recognition, "SECONDS_FOR_A_FILE", 0.001)
    fax = saved("TIFF", scanned("The first page has a heron."), scanned("The second page has a stork."))
    first, second = machine.install().read(fax, "fax.tif"), machine.read(fax, "fax.tif")
    assert (first.code, first.document.main_text()) == (Reason.OCR_PENDING, "The first page has a heron.")
    assert (second.code, second.document.kind, len(second.document.blocks)) == (Reason.NONE, "image", 2)
    assert machine.pages_read() == 2


def test_a_scan_is_read_in_the_sites_language_or_names_the_missing_package(machine):
    german = saved("PNG", scanned(r"Die Gr\366\337e der T\374r geh\366rt in die \334bersicht."))
    assert (
        machine.install().read(german, "a.png", "de").document.main_text()
        == "Die Größe der Tür gehört in die Übersicht."
    )
    welsh = machine.read(german, "a.png", "cy")
    assert (welsh.code, "tesseract-ocr-cym" in welsh.reason) == (Reason.NO_OCR_LANGUAGE, True)


@pytest.mark.parametrize("degrees", [2, 90])
def test_paper_may_lie_askew_or_sideways(machine, degrees):
    lines = [f"Clause {number}: {LEASE}" for number in range(2, 8)]
    photo = saved("JPEG", scanned(*lines).rotate(degrees, resample=3, expand=True, fillcolor=255))
    assert machine.install().read(photo, "a.jpg").document.main_text().split() == " ".join(lines).split()


def test_what_has_no_text_is_never_a_document(machine):
    machine.install()
    blank, cut = (
        pdf("0 0 100 100 re f", title="A title", each_page="/CropBox[0 0 150 150]"),
        saved("PNG", scanned(LEASE))[:200],
    )
    for body, name, code in (
        (blank, "a.pdf", Reason.NO_TEXT),
        (pdf("", title="A title"), "b.pdf", Reason.NO_TEXT),
        (cut, "c.png", Reason.DAMAGED),
    ):
        with pytest.raises(UnreadableError) as refusal:
            machine.read(body, name)
        assert refusal.value.code == code

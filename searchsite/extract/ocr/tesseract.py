"""Running Tesseract. This happens in a reader process, whose limit on memory it inherits."""

import io
import resource
import shutil
import signal
import subprocess
from itertools import groupby
from statistics import fmean

from searchsite.extract import UnreadableError, formats
from searchsite.extract.ocr import Scan, Word
from searchsite.extract.sandbox.process import die_with_parent
from searchsite.process.environment import without_secrets
from searchsite.reasons import Reason

DOTS_PER_INCH = 300
MAX_PIXELS = 25_000_000
SECONDS_FOR_A_PAGE = 60  # of CPU time
LEAST_CONFIDENCE = 45  # of 100, for a line; photographs yield nonsense below it
ORIENTATION = "osd"  # the data that tells which way up a page is
PACKS = {  # Tesseract's names of languages
    "af": "afr", "ar": "ara", "bg": "bul", "bn": "ben", "ca": "cat", "cs": "ces", "cy": "cym", "da": "dan", "de": "deu",
    "el": "ell", "en": "eng", "es": "spa", "et": "est", "eu": "eus", "fa": "fas", "fi": "fin", "fr": "fra", "ga": "gle",
    "gl": "glg", "he": "heb", "hi": "hin", "hr": "hrv", "hu": "hun", "hy": "hye", "id": "ind", "is": "isl", "it": "ita",
    "ja": "jpn", "ka": "kat", "ko": "kor", "lt": "lit", "lv": "lav", "mk": "mkd", "ms": "msa", "nl": "nld", "no": "nor",
    "pl": "pol", "pt": "por", "ro": "ron", "ru": "rus", "sk": "slk", "sl": "slv", "sq": "sqi", "sr": "srp", "sv": "swe",
    "sw": "swa", "ta": "tam", "te": "tel", "th": "tha", "tr": "tur", "uk": "ukr", "ur": "urd", "vi": "vie",
    "zh": "chi_sim",
}  # fmt: skip


def installed_packs() -> list[str]:
    """Empty without the program. It is asked each time, so that one installed meanwhile is used."""
    if not shutil.which("tesseract"):
        return []
    return _run("--list-langs").stdout.decode(errors="replace").splitlines()[1:]


def recognise(body: bytes, read_as: formats.Format, number: int, packs: list[str], *, may_be_turned: bool) -> str:
    """One page's words, in Tesseract's table."""
    from searchsite.extract.files.pdf import pages
    from searchsite.extract.ocr import pictures

    if read_as == formats.PDF:
        picture = pages.picture_of(body, number, DOTS_PER_INCH, MAX_PIXELS)
    else:
        picture = pictures.picture_of(body, number, MAX_PIXELS)
    picture.save(pixels := io.BytesIO(), "PPM")  # Tesseract never parses what a stranger wrote
    options = "-l", "+".join(packs), "--psm", "1" if may_be_turned else "3", "-c", "tessedit_create_tsv=1"
    done = _run("stdin", "stdout", *options, pixels=pixels.getvalue())
    if done.returncode == -signal.SIGXCPU:
        raise UnreadableError(f"OCR takes more than {SECONDS_FOR_A_PAGE} seconds for a page", Reason.OVER_BUDGET)
    if done.returncode:
        raise UnreadableError(f"Tesseract ended with status {done.returncode}", Reason.NO_OCR)
    return done.stdout.decode(errors="replace")


def scan_of(table: str) -> Scan:
    rows = [row for line in table.splitlines()[1:] if len(row := line.split("\t")) == 12]
    lines = [list(line) for _, line in groupby((row for row in rows if row[11].strip()), key=lambda row: row[2:5])]
    sure = [line for line in lines if fmean(float(row[10]) for row in line) >= LEAST_CONFIDENCE]
    words = [[Word(row[11], *map(int, row[6:10])) for row in line] for line in sure]
    has_text = any(sum(map(str.isalnum, word.text)) > 2 for line in words for word in line) or len(words) > 3
    return Scan(int(rows[0][8]), int(rows[0][9]), words) if has_text else Scan(0, 0, [])


def _run(*arguments: str, pixels: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = without_secrets("TESSDATA_PREFIX") | {"OMP_THREAD_LIMIT": "1"}  # more threads mostly spin
    return subprocess.run(
        ["tesseract", *arguments], input=pixels, capture_output=True, env=environment, preexec_fn=_limit, check=False
    )


def _limit() -> None:
    die_with_parent()
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_FOR_A_PAGE, SECONDS_FOR_A_PAGE + 1))

"""Files that LibreOffice 7.4 wrote from the flat XML files here, as with `soffice --convert-to docx plan.fodt`.

Those named "locked" were saved with the password "x". `report.pdf` was exported with its comments.
"""

import gzip
from pathlib import Path


def sample(name):
    path = Path(__file__).with_name(name)
    return path.read_bytes() if path.exists() else gzip.decompress(path.with_name(f"{name}.gz").read_bytes())

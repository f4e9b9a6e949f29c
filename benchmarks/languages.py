"""MRR@10 of the same questions in five languages, on the English pages of the sample site."""

import csv
import json
from pathlib import Path

from benchmarks.harness import Installation, serve, verdict
from searchsite.config import ROOT

SAMPLE, QUESTIONS = ROOT / "fixtures/sample", Path(__file__).with_name("sample-questions.tsv")
TRANSLATED = ("de", "fr")  # folders that are not served


def main() -> None:
    names = (path.relative_to(SAMPLE) for path in SAMPLE.rglob("*.html"))
    pages = {f"/{name}": (SAMPLE / name).read_bytes() for name in names if name.parts[0] not in TRANSLATED}
    rows = list(csv.DictReader(QUESTIONS.read_text().splitlines()[1:], delimiter="\t"))
    with (
        serve(lambda path: pages.get(path) or pages.get(f"{path}index.html")) as site,
        Installation(None, ORBWEAVE_EMBEDDINGS="") as orbweave,
    ):
        orbweave.crawl(seeds=site.url("/"))
        orbweave.manage("embed")
        cases = orbweave.home / "queries.tsv"
        for language in list(rows[0])[:-1]:
            answers = (" ".join(site.url(f"/{page}") for page in row["pages"].split()) for row in rows)
            cases.write_text("".join(f"{row[language]}\t{urls}\n" for row, urls in zip(rows, answers, strict=True)))
            scores = json.loads(orbweave.manage("evaluate", "--json", str(cases)))
            verdict(f"{language}: MRR@10 of {len(rows)} questions", scores["MRR@10"], at_least=0.8)


if __name__ == "__main__":
    main()

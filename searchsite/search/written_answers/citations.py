"""The numbers in square brackets by which a model's reply names its passages."""

import re
from collections.abc import Iterable, Iterator, Sequence

CITATION = re.compile(r"( *)[\[【](\d{1,9}(?: ?[,;，、–-] ?\d{1,9})*)[\]】]")
NUMBERS = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
UNFINISHED = re.compile(r"\s*(?:[\[【][\d ,;，、–-]*)?\Z")
NAME_AT_THE_END = re.compile(r"\w{1,40}(?:\[\d+\])*\Z", re.ASCII)
UNPRINTABLE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def with_citations(chunks: Iterable[str], passages: Sequence[str]) -> Iterator[str | int]:
    """The reply's text, and a passage's index wherever it is cited. A number that names none is dropped."""
    written, quotable = "", "\n".join(passages).replace("\\", "")  # without Markdown's escapes
    for text in _settled(chunks):
        start = place = len(written)
        written += text
        for citation in CITATION.finditer(written, start):
            if _is_code(written[: citation.start()], citation[0], quotable):
                continue
            spans = [range(int(first), int(last or first) + 1) for first, last in NUMBERS.findall(citation[2])]
            cited = [index for index in range(len(passages)) if any(index + 1 in span for span in spans)]
            yield written[place : citation.end(1) if cited else citation.start()]
            yield from cited
            place = citation.end()
        yield written[place:]


def _settled(chunks: Iterable[str]) -> Iterator[str]:
    """The same text, in parts that never end within a citation or in the space before one."""
    waiting = ""
    for chunk in chunks:
        waiting += UNPRINTABLE.sub("", chunk)
        settled = UNFINISHED.sub("", waiting, count=1)
        waiting = waiting[len(settled) :]
        yield settled
    yield waiting.rstrip()


def _is_code(before: str, brackets: str, quotable: str) -> bool:
    """`argv[1]` cites nothing, if it stands between backticks or a passage has it too."""
    name = NAME_AT_THE_END.search(before[-80:])
    is_quoted = name is not None and brackets[0] == "[" and name[0] + brackets in quotable
    line = before.rpartition("\n")[2].rpartition("```")[2]
    return is_quoted or before.count("```") % 2 == 1 or line.count("`") % 2 == 1

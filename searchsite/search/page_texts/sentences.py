"""A text's sentences."""

import re
from itertools import pairwise

SENTENCE_END = re.compile(  # it starts with the set of signs, so that the scan skips to them
    r"""[.!?。！？।؟](?:(?<![.!?])|(?<!\b[A-Za-z]\.)(?<![\d.]\d\.)["'”’)]?\s+(?=[^a-z]))"""
)


def sentences_of(text: str) -> list[str]:
    """Each with the space after it, so that together they are the text."""
    ends = [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(ends) if start < end] or [""]


def shortened(text: str, length: int) -> str:
    """Cut at a word where it has any, with a sign that it goes on."""
    if len(text) <= length:
        return text
    part = text[: max(0, length - 1)]
    return f"{(part.rpartition(' ')[0] if ' ' in part[-40:] else part).rstrip()}…"[:length]

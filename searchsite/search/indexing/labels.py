"""Labels: titles and headings, each as one term that a half-typed query can be the start of."""

from functools import lru_cache

from searchsite.search.indexing.names import NUMBERING, SEPARATOR
from searchsite.text.analysis.tokens import fold, lower

LONGEST_LABEL = 60
SPACE, WRITTEN = "␣", "␟"  # a term has no spaces; it ends in the written form, if folding changed that
NO_QUOTES = str.maketrans("", "", '"“”„«»「」')


def labels_of(*texts: str) -> set[str]:
    return {label for text in texts for label in _labels(text)}


def start_of_label(typed: str) -> str:
    return fold(lower(typed)).replace(" ", SPACE)


def text_of(label: str) -> str:
    return label.rpartition(WRITTEN)[2].replace(SPACE, " ")


@lru_cache(maxsize=5000)
def _labels(text: str) -> list[str]:
    """Without a section's number or the site's name. A single word is suggested anyway."""
    labels = []
    parts = SEPARATOR.split(NUMBERING.sub("", text))
    for part in parts[:-1] if len(parts) > 2 else parts:
        # Quotes, brackets and a dash before a word would be read as query syntax.
        written = " ".join(part.partition("(")[0].replace(" -", " ").translate(NO_QUOTES).lower().split())
        written = written.strip(" -+.,:;!?¶#§。？")
        if len(written) <= LONGEST_LABEL and (" " in written or not written.isascii()):
            key, written = start_of_label(written), written.replace(" ", SPACE)
            labels.append(key if key == written else f"{key}{WRITTEN}{written}")
    return labels

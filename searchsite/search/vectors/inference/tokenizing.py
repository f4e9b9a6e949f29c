"""A text, or a pair of them, as the ids of a model's tokens."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import sentencepiece
import tokenizers

from searchsite.search.vectors.inference.model_files import CONFIG, SENTENCEPIECE, TOKENIZER, settings_in

# XLM-R numbers SentencePiece's pieces from one higher, and adds <pad> and <mask>.
XLMR_START, XLMR_END, XLMR_UNKNOWN, XLMR_ADDED = 0, 2, 3, 2


class Tokens(NamedTuple):
    ids: Sequence[int]
    types: Sequence[int]  # which text of a pair each is from


Tokenizer = Callable[[Sequence[str], int], Tokens]  # takes one or two texts, and the most tokens for all


def tokenizer_in(folder: Path) -> Tokenizer:
    """XLM-R's 250,000 pieces take 55 MB in SentencePiece, and 350 MB in `tokenizers`, in every process."""
    config = settings_in(folder / CONFIG)
    if config.get("model_type") == "xlm-roberta" and (folder / SENTENCEPIECE).is_file():
        pieces = sentencepiece.SentencePieceProcessor(str(folder / SENTENCEPIECE))
        if len(pieces) + XLMR_ADDED == config.get("vocab_size"):  # else its makers changed the vocabulary
            return lambda texts, most: _xlmr_tokens([pieces.encode(text) for text in texts], most)
    tokenizers.set_max_threads(1)
    compiled = tokenizers.Tokenizer.from_file(folder / TOKENIZER).compile()

    def tokenize(texts: Sequence[str], most: int) -> Tokens:
        tokens = compiled.encode(texts if texts[1:] else texts[0], padding=None, truncation=tokenizers.Truncation(most))
        return Tokens(tokens.ids, tokens.type_ids)

    return tokenize


def _xlmr_tokens(texts: list[list[int]], most: int) -> Tokens:
    room = most - 2 * len(texts)
    longest = max(room // len(texts), room - sum(sorted(map(len, texts))[:-1]))  # the longer text is cut first
    ids: list[int] = []
    for pieces in texts:
        ids += XLMR_END if ids else XLMR_START, *(n + 1 if n else XLMR_UNKNOWN for n in pieces[:longest]), XLMR_END
    return Tokens(ids, [0] * len(ids))

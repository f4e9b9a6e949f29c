"""A sentence model that runs in this process, as sentence-transformers' files describe it."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from searchsite.search.vectors.encoders import Prefixes
from searchsite.search.vectors.inference.model_files import MODULES, POOLING, PROMPTS, settings_in
from searchsite.search.vectors.inference.transformer import Transformer, naming_failures
from searchsite.search.vectors.storage import Vectors, normalized
from searchsite.search.vectors.texts import SECTION_LENGTH

TOKENS_A_SECTION = 80  # the time goes by tokens, and code has many for its length
LETTERS_A_TOKEN = 2.1  # random letters have fewer, and nearly all words more
POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda states: states[0],
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len": lambda states: states.mean(axis=0),  # it differs only in its length
    "max": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
}
KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")


class OnnxEncoder:
    def __init__(self, folder: Path, prefixes: Prefixes) -> None:
        """Where a prefix is empty, the model's own is taken."""
        self._model = Transformer(folder)
        with naming_failures(folder):
            self._pooling = "cls" if self._model.pools_by_itself else pooling_in(folder)
            own = prefixes_in(folder)
            self._prefixes = Prefixes(prefixes.query or own.query, prefixes.passage or own.passage)
            self._encode("", "a first try")

    def encode_passages(self, texts: Sequence[str]) -> Vectors:
        return normalized(np.array([self._encode(self._prefixes.passage, text) for text in texts]))

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return normalized(np.array([self._encode(self._prefixes.query, text) for text in texts]))

    def spells_out(self, text: str) -> bool:
        """Only alphabets with capitals are judged: in most other scripts, real words have as many tokens."""
        is_judged = all(letter.islower() or letter.isupper() for letter in text if letter.isalpha())
        return is_judged and self._model.token_count(text, TOKENS_A_SECTION) > max(1, len(text) / LETTERS_A_TOKEN)

    def _encode(self, prefix: str, text: str) -> Vectors:
        most = TOKENS_A_SECTION * (1 if len(text) <= SECTION_LENGTH else 2)
        return POOLINGS[self._pooling](self._model.states(prefix + text, most, first_only=self._pooling == "cls"))


def pooling_in(folder: Path) -> str:
    """Newer files have `"pooling_mode": "cls"`, and older ones `"pooling_mode_cls_token": true`."""
    for module in settings_in(folder / MODULES):
        if (kind := module["type"].rpartition(".")[2]) not in KNOWN_MODULES:
            raise ValueError(f"it has a {kind} module, so it needs ONNX weights that give a sentence_embedding")
    settings = settings_in(folder / POOLING)
    flags = [
        key.removeprefix("pooling_mode_") for key, on in settings.items() if on and key.startswith("pooling_mode_")
    ]
    modes = settings.get("pooling_mode") or flags or "mean"
    mode = (modes if isinstance(modes, str) else " and ".join(modes)).replace("_tokens", "").replace("_token", "")
    if mode not in POOLINGS:
        raise ValueError(f"its pooling is {mode}, and not one of {', '.join(POOLINGS)}")
    return mode


def prefixes_in(folder: Path) -> Prefixes:
    settings = settings_in(folder / PROMPTS)
    prompts, default = settings.get("prompts") or {}, settings.get("default_prompt_name")
    names = ("query", default), ("passage", "document", "corpus", default)
    return Prefixes(*(next((prompts[name] for name in own if name in prompts), "") for own in names))

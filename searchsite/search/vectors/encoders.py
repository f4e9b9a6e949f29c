"""The sentence models that the operator has chosen."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from searchsite.config import config
from searchsite.errors import OrbweaveError

if TYPE_CHECKING:
    from searchsite.search.vectors.storage import Vectors

# The default is both: the second alone answers English questions on English manuals clearly worse.
ENGLISH_MODEL, MULTILINGUAL_MODEL = "Xenova/all-MiniLM-L6-v2", "ibm-granite/granite-embedding-107m-multilingual"
SERVER = re.compile("(?:^| at )https?://", re.IGNORECASE)  # in a setting, or in a model's name


class NoModelError(OrbweaveError):
    """The model cannot be had, or does not answer. Search goes on by words."""


class Encoder(Protocol):
    def encode_passages(self, texts: Sequence[str]) -> "Vectors":
        """A row for each."""

    def encode_queries(self, texts: Sequence[str]) -> "Vectors":
        """The same while someone waits: it gives up soon."""

    def spells_out(self, text: str) -> bool:
        """Whether the model has to read it a letter or two at a time, as it does a made-up word."""


class Prefixes(NamedTuple):
    """What some models were trained to find before each text, such as "query: "."""

    query: str = ""
    passage: str = ""


class Model(NamedTuple):
    source: str  # a name on Hugging Face, a folder, or a server's URL
    languages: tuple[str, ...] = ()  # of the pages that it embeds; empty for all
    prefixes: Prefixes = Prefixes()

    @property
    def name(self) -> str:
        """What its vectors are stored under. A server's name holds no password."""
        name, prefix = self.source, self.prefixes.passage.strip()
        if is_a_server(name):
            name = f"{config().embeddings_model} at {re.sub('//[^/]*@', '//', name)}".removeprefix(" at ")
        return f"{name} with the prefix “{prefix}”" if prefix else name

    def load(self, *, fetch: bool = False) -> Encoder:
        """It is downloaded only if `fetch`. Its libraries are imported here, since most processes need none."""
        if is_a_server(self.source):
            from searchsite.search.vectors.server_encoder import ServerEncoder

            model, key = config().embeddings_model, config().embeddings_key
            return ServerEncoder(self.source, model, key, self.name, self.prefixes)
        from searchsite.search.vectors.inference.model_files import folder_of
        from searchsite.search.vectors.onnx_encoder import OnnxEncoder

        return OnnxEncoder(folder_of(self.source, fetch=fetch), self.prefixes)


def chosen_models() -> list[Model]:
    """Empty if meaning is off. The last serves every page that any of them does."""
    source, languages = config().embeddings, config().embeddings_languages
    if source.lower() == "off":
        return []
    if not source:
        english = [Model(ENGLISH_MODEL, ("en",))] if not languages or "en" in languages else []
        return [*english, Model(MULTILINGUAL_MODEL, languages)]
    # A space at a setting's end is easily lost, so it is always added.
    given = config().embeddings_query_prefix, config().embeddings_passage_prefix
    prefixes = Prefixes(*(f"{prefix.strip()} ".lstrip() for prefix in given))
    return [Model(source, languages or (("en",) if source == ENGLISH_MODEL else ()), prefixes)]


def is_a_server(name: str) -> bool:
    return bool(SERVER.search(name))

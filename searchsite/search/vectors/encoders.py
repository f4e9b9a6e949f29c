"""The sentence model that the operator has chosen."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from searchsite.config import config
from searchsite.errors import OrbweaveError

if TYPE_CHECKING:
    from searchsite.search.vectors.storage import Vectors

DEFAULT_MODEL, DEFAULT_LANGUAGES = "Xenova/all-MiniLM-L6-v2", ("en",)


class NoModelError(OrbweaveError):
    """The model cannot be had, or does not answer. Search goes on by words."""


class Encoder(Protocol):
    def encode_passages(self, texts: Sequence[str]) -> "Vectors":
        """A row for each."""

    def encode_queries(self, texts: Sequence[str]) -> "Vectors":
        """The same while someone waits: it gives up soon."""


def model_name() -> str:
    """Empty if meaning is off. A server's name holds no password."""
    setting = config().embeddings or DEFAULT_MODEL
    if _is_a_server(setting):
        return f"{config().embeddings_model} at {re.sub('//[^/]*@', '//', setting)}".removeprefix(" at ")
    return "" if setting.lower() == "off" else setting


def served_languages() -> tuple[str, ...]:
    """Empty for all."""
    return config().embeddings_languages or (DEFAULT_LANGUAGES if model_name() == DEFAULT_MODEL else ())


def load_encoder(*, fetch: bool = False) -> Encoder:
    """A model is downloaded only if `fetch`. Its libraries are imported here, since most processes need none."""
    if _is_a_server(config().embeddings):
        from searchsite.search.vectors.server_encoder import ServerEncoder

        return ServerEncoder(config().embeddings, config().embeddings_model, config().embeddings_key, model_name())
    from searchsite.search.vectors.inference.model_files import folder_of
    from searchsite.search.vectors.onnx_encoder import OnnxEncoder

    return OnnxEncoder(folder_of(model_name(), fetch=fetch))


def _is_a_server(setting: str) -> bool:
    return setting.lower().startswith(("http://", "https://"))

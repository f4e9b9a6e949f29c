"""A sentence model behind an OpenAI-compatible /embeddings route."""

from collections.abc import Sequence

import numpy as np
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from searchsite.corpus.db.bulk import batches
from searchsite.search.vectors.calibration import SENTENCES
from searchsite.search.vectors.encoders import NoModelError, Prefixes
from searchsite.search.vectors.storage import Vectors, normalized

TEXTS_A_REQUEST = 32
SECONDS_FOR_PASSAGES, SECONDS_FOR_A_QUERY = 60, 2
SHORTEST_TEXT = 40  # characters: a refused text is halved until it has no more
BUSY = (429, 503)
PASSING = (*BUSY, 408, 502, 504)


class BusyError(NoModelError):
    """It says nothing about the texts."""


class ServerEncoder:
    def __init__(self, url: str, model: str, key: str, name: str, prefixes: Prefixes) -> None:
        address, mark, query = url.partition("?")
        self._url = f"{address.rstrip('/').removesuffix('/embeddings')}/embeddings{mark}{query}"
        self._model, self._name, self._prefixes = model or "default", name, prefixes
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._hasty, self._patient = requests.Session(), _retrying(PASSING)
        self._most_patient = _retrying((*PASSING, 500))  # some servers answer 500 for a text that is too long

    def encode_passages(self, texts: Sequence[str]) -> Vectors:
        """A text that the server refuses, however short, gets a row of zeros."""
        prefixed = [self._prefixes.passage + text for text in texts]
        rows = [row for batch in batches(prefixed, TEXTS_A_REQUEST) for row in self._rows_for(batch)]
        if len({len(row) for row in rows}) > 1:
            raise NoModelError(f"the embedding server {self._name} gave vectors of different sizes")
        return np.array(rows)

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return self._ask(self._hasty, [self._prefixes.query + text for text in texts], SECONDS_FOR_A_QUERY)

    def spells_out(self, text: str) -> bool:
        return False  # a server does not tell

    def _rows_for(self, texts: list[str]) -> list[Vectors]:
        """Servers refuse a text in every way there is. It is to blame only if a harmless one is answered just after."""
        if set(texts) <= set(SENTENCES):
            return list(self._ask(self._most_patient, texts, SECONDS_FOR_PASSAGES))
        try:
            return list(self._ask(self._patient, texts, SECONDS_FOR_PASSAGES))
        except BusyError:
            raise
        except NoModelError:
            [harmless] = self._rows_for([SENTENCES[0]])
        if half := len(texts) // 2:
            return self._rows_for(texts[:half]) + self._rows_for(texts[half:])
        [text] = texts
        return self._rows_for([text[: len(text) // 2]]) if len(text) > SHORTEST_TEXT else [np.zeros_like(harmless)]

    def _ask(self, session: requests.Session, texts: list[str], seconds: float) -> Vectors:
        """No message quotes the server's or the library's: they may repeat the key."""
        try:
            body = {"model": self._model, "input": texts}
            response = session.post(self._url, json=body, headers=self._headers, timeout=seconds)
        except requests.RequestException as error:
            raise NoModelError(f"the embedding server {self._name} gave no answer ({type(error).__name__})") from None
        if not response.ok:
            setting = "ORBWEAVE_EMBEDDINGS_KEY" if response.status_code in (401, 403) else "ORBWEAVE_EMBEDDINGS_MODEL"
            advice = f": check its URL and {setting}" if response.status_code < 429 else ""
            kind = BusyError if response.status_code in BUSY else NoModelError
            raise kind(f"the embedding server {self._name} answered {response.status_code}{advice}")
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
            if vectors.ndim == 2 and vectors.size and len(vectors) == len(texts) and np.isfinite(vectors).all():
                return normalized(vectors)
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise NoModelError(f"the embedding server {self._name} did not answer with a vector for each text")


def _retrying(statuses: Sequence[int]) -> requests.Session:
    retry = Retry(total=4, backoff_factor=0.5, status_forcelist=statuses, allowed_methods=None, raise_on_status=False,
        retry_after_max=60)  # fmt: skip
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session

"""The default sentence model, and an OpenAI-compatible server with made-up vectors."""

import json
import os
import tempfile
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from searchsite.search.vectors.encoders import NoModelError
from searchsite.search.vectors.inference.model_files import folder_of
from searchsite.text.analysis.tokens import words_of

SYNONYMS = {"automobile": "car", "repair": "mend", "physician": "doctor"}


@pytest.fixture(scope="session")
def shared_models():
    """A `models/` folder that outlasts the run, so that a model is fetched and its graph built only once."""
    folder = Path(tempfile.gettempdir(), f"orbweave-test-models-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def with_models(installation, shared_models, *names):
    """Activates the installation, with these models in its home. Returns their folders."""
    installation.home.mkdir(exist_ok=True)
    (installation.home / "models").symlink_to(shared_models)
    installation.activate()
    try:
        return [folder_of(name, fetch=True) for name in names]
    except NoModelError as error:
        pytest.skip(str(error))


def embed():
    from searchsite.search.vectors.embedding import embedders  # Django is loaded after this plugin

    pages = 0
    for embedder in embedders():
        pages += sum(embedder.embed())
        embedder.remove_unused()
    return pages


class EmbeddingServer(ThreadingHTTPServer):
    """A text's vector is the sum of a random one for each word, and synonyms share theirs."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []  # the path, the Authorization header and the body of each
        self.answers = []  # a status and a body to give next, in place of vectors
        self.refusal = lambda text: None  # the same, for any request that has the text
        self.seed, self.size, self.offset = 0, 96, 0.0

    @property
    def texts(self):
        return [text for _, _, body in self.requests for text in body["input"]]

    def vector_of(self, text):
        seeds = (zlib.crc32(SYNONYMS.get(word, word).encode()) + self.seed for word in words_of(text))
        vector = sum(np.random.default_rng(seed).normal(size=self.size) for seed in seeds)
        return (vector / np.linalg.norm(vector) + self.offset / self.size**0.5).tolist()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        rows = [{"index": n, "embedding": self.server.vector_of(text)} for n, text in enumerate(body["input"])]
        usual = next(filter(None, map(self.server.refusal, body["input"])), (200, {"data": rows[::-1]}))
        status, answer = self.server.answers.pop(0) if self.server.answers else usual
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def embedding_server():
    with EmbeddingServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()

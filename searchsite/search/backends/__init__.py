"""The full-text index behind one interface. Only this package knows which engine holds it."""

import os

from searchsite.search.backends.interface import Backend


def opensearch_url() -> str:
    return os.environ.get("OPENSEARCH_URL", "").strip()


def backend() -> Backend:
    if url := opensearch_url():
        from searchsite.search.backends.opensearch.backend import OpenSearchBackend

        return OpenSearchBackend(url)
    from searchsite.search.backends.embedded.backend import EmbeddedBackend

    return EmbeddedBackend()

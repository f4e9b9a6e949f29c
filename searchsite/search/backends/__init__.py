"""The full-text index behind one interface. Only this package knows which engine holds it."""

from searchsite.opensearch_address import opensearch_address
from searchsite.search.backends.interface import Backend


def backend() -> Backend:
    if address := opensearch_address():
        from searchsite.search.backends.opensearch.backend import OpenSearchBackend

        return OpenSearchBackend(address)
    from searchsite.search.backends.embedded.backend import EmbeddedBackend

    return EmbeddedBackend()

"""The full-text index behind one interface. Only this package knows which engine holds it."""

from searchsite.search.backends.interface import Backend


def backend() -> Backend:
    from searchsite.search.backends.embedded.backend import EmbeddedBackend

    return EmbeddedBackend()

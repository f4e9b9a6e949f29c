"""From a response's bytes to a Document, or to a list of URLs. Nothing here touches the network or the database."""

# Raise this when extraction changes: stored pages are then fetched and read anew, with no conditional request.
VERSION = 2


class UnreadableError(Exception):
    """The page is skipped, for this reason."""

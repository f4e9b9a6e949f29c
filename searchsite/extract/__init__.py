"""From a response's bytes to a Document, or to a list of URLs. Nothing here touches the network or the database."""

from searchsite.reasons import Reason


class UnreadableError(Exception):
    """The page is skipped, for this reason."""

    def __init__(self, reason: str = "", code: Reason = Reason.UNREADABLE) -> None:
        super().__init__(reason)
        self.code = code

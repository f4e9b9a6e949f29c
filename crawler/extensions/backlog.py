import threading
from contextlib import suppress

from django.db import Error as DatabaseError
from django.db import connection

from searchsite.corpus.writing.backlog_worker import BacklogWorker

SECONDS_BETWEEN_LOOKS = 0.25


class BacklogThread(threading.Thread):
    """Works off the backlog during a run. It has a thread and a connection of its own, since a merge into the word
    lists can take seconds, and the downloads would run dry while leases waited for it."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._backlog_worker = BacklogWorker()
        self._ended = threading.Event()

    def run(self) -> None:
        while not self._ended.wait(SECONDS_BETWEEN_LOOKS):
            try:
                self._backlog_worker.keep_up()
            except DatabaseError:  # if the fault lasts, the run's own writes or its last refresh report it
                with suppress(DatabaseError):
                    connection.close()
        connection.close()

    def stop(self) -> None:
        self._ended.set()
        if self.is_alive():
            self.join()

import threading
from collections.abc import Callable
from contextlib import suppress

from django.db import Error as DatabaseError
from django.db import close_old_connections, connection


class Periodic(threading.Thread):
    """Repeats a job during a run, with a thread and a connection of its own: it neither holds up the crawl's writes
    nor waits behind them."""

    def __init__(self, job: Callable[[], object], seconds: float) -> None:
        super().__init__(daemon=True)
        self._job, self._seconds, self._ended = job, seconds, threading.Event()

    def run(self) -> None:
        while not self._ended.wait(self._seconds):
            try:
                self._job()
                close_old_connections()
            except (DatabaseError, OSError):  # if the fault lasts, the crawl's own writes report it
                with suppress(DatabaseError):
                    connection.close()
        connection.close()

    def stop(self) -> None:
        self._ended.set()
        if self.is_alive():
            self.join()

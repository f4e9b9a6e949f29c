from typing import Any

from django.db.backends.postgresql import base
from psycopg2.extensions import TRANSACTION_STATUS_IDLE

# With keepalives on both ends, a machine that vanishes neither hangs nor keeps its locks. None is sent while an
# answer is unacknowledged, and without the timeout the kernel would resend that for a quarter of an hour.
SETTINGS = {
    "jit": "off",
    "tcp_keepalives_idle": 10,
    "tcp_keepalives_interval": 3,
    "tcp_keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}


class DatabaseWrapper(base.DatabaseWrapper):
    """Django's, made to work behind PgBouncer too."""

    def init_connection_state(self) -> None:
        """By SET, since PgBouncer refuses a connection that has the `options` parameter."""
        super().init_connection_state()
        with self.connection.cursor() as cursor:
            cursor.execute(
                "".join(f"SET {name} = {value}; " for name, value in SETTINGS.items()) + "SELECT pg_backend_pid()"
            )
            # A pooler makes up the process id that it announces. In session mode, an idle connection to it keeps one
            # of its few servers from everyone else. So `close_old_connections` ends it, and a new one is cheap.
            if cursor.fetchone()[0] != self.connection.info.backend_pid:
                self.close_at = 0

    def chunked_cursor(self) -> Any:
        """`iterator()` streams only inside a transaction: after one, PgBouncer may hand out another connection."""
        self.ensure_connection()
        if self.in_atomic_block or self.connection.info.transaction_status != TRANSACTION_STATUS_IDLE:
            return super().chunked_cursor()
        return self.cursor()

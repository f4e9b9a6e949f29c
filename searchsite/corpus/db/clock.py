import time

from django.db import connection
from django.db.models import Expression, FloatField, Func, Value


def database_time() -> Expression:
    """Seconds since the epoch by the database's clock, since those of several machines differ."""
    if connection.vendor == "sqlite":
        return Value(time.time())
    return Func(template="date_part('epoch', clock_timestamp())", output_field=FloatField())

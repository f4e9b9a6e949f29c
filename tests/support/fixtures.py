import itertools
import shutil
from contextlib import ExitStack

import pytest
from django.db import connections

from benchmarks import services
from tests.support.scratch import scratch_folder
from tests.support.web_server import WebSite

_database_numbers = itertools.count()


@pytest.fixture
def new_site():
    """Makes web sites: new_site(), new_site("127.0.0.2"), new_site(tls=context)."""
    with ExitStack() as cleanup:

        def make(*arguments, **options):
            made = WebSite(*arguments, **options)
            cleanup.callback(made.close)
            return made

        yield make


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    from tests.support.installation import Installation

    blank = Installation(tmp_path_factory.mktemp("blank"))
    blank.manage("migrate")
    return blank.home / "orbweave.sqlite3"


def start_postgres(programs=None):
    """Autovacuum would keep visiting the databases of all earlier tests."""
    settings = ("fsync=off", "autovacuum=off", "max_wal_size=256MB")
    return services.Postgres(*settings, programs=programs, inside=scratch_folder())


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """A server whose database `blank` is migrated, to be copied."""
    from tests.support.installation import Installation

    if not services.postgres_programs():
        pytest.skip("PostgreSQL's initdb is not installed")
    server = start_postgres()
    try:
        server.execute("CREATE DATABASE blank")
        Installation(tmp_path_factory.mktemp("blank"), DATABASE_URL=server.url("blank")).manage("migrate")
        yield server
    finally:
        connections.close_all()
        server.close()


@pytest.fixture
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    server = services.Redis()
    yield server
    server.close()


@pytest.fixture
def new_installation(request, tmp_path_factory):
    """Makes an installation and activates it: on "sqlite", on "postgresql", or with None on whatever `environment`
    names, with nothing prepared."""
    from tests.support.installation import Installation

    with ExitStack() as cleanup:

        def make(database="sqlite", **environment):
            made = Installation(tmp_path_factory.mktemp("orbweave"), **environment)
            if database == "sqlite":
                made.home.mkdir()
                shutil.copy(request.getfixturevalue("migrated_sqlite"), made.home)
            elif database == "postgresql":
                server, name = request.getfixturevalue("postgres"), f"test_{next(_database_numbers)}"
                server.execute(f"CREATE DATABASE {name} TEMPLATE blank")
                made.environment["DATABASE_URL"] = server.url(name)
            cleanup.callback(made.close)
            return made.activate()

        yield make
        connections.close_all()


@pytest.fixture
def orbweave(new_installation):
    return new_installation()


@pytest.fixture(params=["sqlite", "postgresql"])
def on_each_database(request, new_installation):
    return new_installation(request.param)

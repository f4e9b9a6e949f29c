"""An installation in a temporary folder. Its commands are real processes, and the test's Django sees its data."""

import os
import sys
from functools import cache, partial
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connections
from django.test.client import Client, ClientHandler

from benchmarks.services import free_port, is_listening, wait_for
from searchsite.config import config
from searchsite.settings import database_settings
from tests.support.processes import Forked, Process, inherited_environment

SERVICES = ["DATABASE_URL", "REDIS_URL", "OPENSEARCH_URL"]


class Installation:
    def __init__(self, folder, **environment):
        self.folder, self.home = folder, folder / "home"
        self.environment = {
            "ORBWEAVE_HOME": str(self.home),
            "ORBWEAVE_SECRET_KEY": settings.SECRET_KEY,
            "ORBWEAVE_RATE_LIMITS": "off",
            "ORBWEAVE_EMBEDDINGS": "off",
        } | environment
        self.processes = []
        self.origin = None

    def set(self, **settings):
        """Such as set(pages_per_word=3), for ORBWEAVE_PAGES_PER_WORD."""
        self.environment |= {f"ORBWEAVE_{name.upper()}": str(value) for name, value in settings.items()}
        return self.activate()

    def activate(self):
        """Point the test's own process at this installation."""
        connections.close_all()
        for name in [name for name in os.environ if name.startswith("ORBWEAVE_")] + SERVICES:
            os.environ.pop(name, None)
        os.environ.update(self.environment)
        config.cache_clear()
        connections.settings["default"] = connections.configure_settings({"default": database_settings()})["default"]
        connections["default"] = connections.create_connection("default")
        return self

    def start(self, *command):
        self.processes.append(Process(command, inherited_environment() | self.environment))
        return self.processes[-1]

    def _fork(self, module, *arguments):
        self.processes.append(Forked(module, arguments, inherited_environment() | self.environment))
        return self.processes[-1]

    def start_crawl(self, spider="dictionary", *flags, **arguments):
        """With no delay, unless one is given. An argument that is None is left out."""
        given = {name: value for name, value in ({"delay": 0} | arguments).items() if value is not None}
        pairs = [part for name, value in given.items() for part in ("-a", f"{name}={value}")]
        return self._fork("scrapy", "crawl", spider, *pairs, *flags)

    def crawl(self, spider="dictionary", *flags, status=0, **arguments):
        ended = self.start_crawl(spider, *flags, **arguments).ended()
        assert ended.status == status, ended
        return ended

    def start_command(self, *arguments):
        return self._fork("manage", *arguments)

    def manage(self, *arguments, status=0):
        ended = self.start_command(*arguments).ended()
        assert ended.status == status, ended
        return ended

    def serve(self, *arguments, processes=1, forked=True):
        """Sets `origin`, and returns the server's process. The list of processes does not show a fork's command."""
        port = free_port()
        flags = ["--port", port, "--processes", processes, *(arguments or ["--no-recrawl"])]
        start = self.start_command if forked else partial(self.start, sys.executable, "manage.py")
        server = start("serve", *flags)
        wait_for(lambda: "Orbweave is at" in server.output()[0] or server.poll() is not None)
        assert is_listening(port), server.output()
        self.origin = f"http://127.0.0.1:{port}"
        return server

    def api(self, path, **parameters):
        """Through Django's views in this process; no server is needed."""
        response = new_client().get(f"/api/{path}", parameters)
        assert response.status_code == 200, response.content
        return response.json()

    def search(self, query, **parameters):
        """The results' paths, best first. Spelling is not corrected."""
        return [path_of(each["url"]) for each in self.api("search", q=query, mend=False, **parameters)["results"]]

    def page(self, url):
        return self.api("page", url=url)

    def close(self):
        for process in self.processes:
            process.kill_group()


def new_client(enforce_csrf_checks=False, **options):
    """Django's test client. As in a server, all share the middleware, which lists the static files when it loads."""
    client = Client(SERVER_NAME="localhost", **options)
    client.handler = _handler(enforce_csrf_checks)
    return client


_handler = cache(ClientHandler)


def path_of(url):
    return urlsplit(url)._replace(scheme="", netloc="").geturl()

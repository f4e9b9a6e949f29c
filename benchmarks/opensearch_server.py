"""A throwaway OpenSearch on loopback, for the benchmarks and the tests."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from benchmarks.services import free_port, postgres_programs, wait_for

HOW_TO_INSTALL = "this needs OpenSearch: set OPENSEARCH_HOME, or install it as .ci/run does"


def opensearch_home() -> Path | None:
    """The folder that holds `bin/opensearch`."""
    installed_by_ci = Path(tempfile.gettempdir(), "orbweave-opensearch/libexec/opensearch")
    home = Path(os.environ.get("OPENSEARCH_HOME") or installed_by_ci)
    return home if (home / "bin/opensearch").exists() else None


def pgvector_programs() -> Path | None:
    """The folder of the PostgreSQL that .ci/run installs with pgvector, or else of the machine's own."""
    installed_by_ci = Path(tempfile.gettempdir(), "orbweave-pgvector/bin")
    return installed_by_ci if installed_by_ci.exists() else postgres_programs()


class OpenSearch:
    """One node, alone unless the settings, each `name=value`, make it part of a cluster."""

    def __init__(
        self, *settings: str, heap: str = "512m", java_options: str = "", wait: bool = True, inside: str | None = None
    ) -> None:
        if not (home := opensearch_home()):
            raise RuntimeError(HOW_TO_INSTALL)
        self.port, self._folder = free_port(), Path(tempfile.mkdtemp(prefix="orbweave-opensearch-", dir=inside))
        self.url = f"http://127.0.0.1:{self.port}"
        (home / "plugins").mkdir(exist_ok=True)  # conda-forge's build has none, and does not start without the folder
        self._write_configuration(home / "config")
        environment = os.environ | {
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap} {java_options}",
        }
        if (java := home.parent.parent / "lib/jvm").exists():
            environment["OPENSEARCH_JAVA_HOME"] = str(java)
        self._options: dict[str, Any] = {"cwd": self._folder, "env": environment, "stderr": subprocess.STDOUT}
        if os.geteuid() == 0:  # OpenSearch refuses to run as root
            self._options["user"] = "nobody"
            for path in (self._folder, *self._folder.rglob("*")):
                shutil.chown(path, "nobody")
        chosen = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self._folder / "data",
            "path.logs": self._folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        } | dict(setting.split("=", 1) for setting in settings)
        if "discovery.seed_hosts" not in chosen:
            chosen["discovery.type"] = "single-node"
        self._command = [str(home / "bin/opensearch"), *(f"-E{name}={value}" for name, value in chosen.items())]
        self.start(wait)

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self, wait: bool = True) -> None:
        with (self._folder / "output").open("w") as output:
            self._process = subprocess.Popen(self._command, stdout=output, **self._options)
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self) -> None:
        try:
            wait_for(self._answers, 300)
        except BaseException as error:
            error.add_note((self._folder / "output").read_text()[-2000:])
            self.close()
            raise

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write_configuration(self, shipped: Path) -> None:
        """A copy of its own, since the shipped one logs into the installation."""
        options = shutil.copytree(shipped, self._folder / "config") / "jvm.options"
        kept = (line for line in options.read_text().splitlines() if "logs/" not in line)
        options.write_text("\n".join(kept))

    def _answers(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError("OpenSearch ended")
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        with suppress(OSError, HTTPException):
            connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=5s")
            return connection.getresponse().status == 200
        return False

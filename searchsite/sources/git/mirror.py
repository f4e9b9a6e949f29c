"""A bare copy of one branch, kept by the program git. Nothing is checked out, so no hook, filter or submodule runs."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, NamedTuple

from filelock import FileLock

from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.sites.credentials import headers_for
from searchsite.process.environment import without_secrets
from searchsite.sources import SourceError

SECONDS_TO_FETCH = 3600
MIRRORED = "refs/heads/mirrored"
PASSED_ON = ("SSH_AUTH_SOCK", "http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY", "GIT_SSL_CAINFO")
ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file:http:https:ssh",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class Blob(NamedTuple):
    path: str
    id: str
    size: int


class Commit(NamedTuple):
    author: str
    date: datetime


class Mirror:
    def __init__(self, folder: Path, remote: str, credentials: Credentials) -> None:
        if not shutil.which("git"):
            raise SourceError("the program git is not installed: apt install git")
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._remote, self._cleanup = folder, remote, ExitStack()
        self._environment = without_secrets(*PASSED_ON) | ENVIRONMENT | {"GIT_DIR": str(folder)}
        self._environment |= _as_environment(self._settings(credentials))  # others can read a command line
        self._last_commits: dict[str, Commit] = {}

    def _settings(self, credentials: Credentials) -> dict[str, list[str]]:
        headers = [f"{name}: {value}" for name, value in headers_for(credentials).items()]
        ssh = ["ssh", "-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=20"]
        if credentials.ssh_key:
            ssh += "-F", os.devnull, "-oIdentitiesOnly=yes", "-i", self._file(credentials.ssh_key)
            ssh += "-oStrictHostKeyChecking=accept-new", f'-oUserKnownHostsFile="{self._folder}/known_hosts"'
        return {
            "core.sshCommand": [shlex.join(ssh)],
            "gc.autoDetach": ["false"],
            "http.extraHeader": headers,
            "http.followRedirects": ["false" if headers else "initial"],  # git would send them on to any host
            "http.lowSpeedLimit": ["1"],
            "http.lowSpeedTime": ["60"],
            "http.proxy": [credentials.proxy] if credentials.proxy else [],
            "http.sslCAInfo": [self._file(credentials.ca)] if credentials.ca else [],
        }

    def _file(self, text: str) -> str:
        file = self._cleanup.enter_context(NamedTemporaryFile("w", dir=self._folder))  # noqa: SIM115
        print(text, file=file, flush=True)
        return file.name

    def fetch(self, branch: str = "") -> str | None:
        """Returns the branch's name; None if it has no commit."""
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        # A local repository may be another user's. Serving it runs nothing of that user's.
        where = ["--upload-pack=git -c safe.directory=* upload-pack"] * self._remote.startswith("file:") + [
            self._remote
        ]
        with FileLock(self._folder / "orbweave.lock"):
            for stale in (*self._folder.glob("refs/heads/*.lock"), *self._folder.glob("config.lock")):  # after a kill
                stale.unlink()
            self._run("init", "--quiet", "--bare", "--template=")
            if not (refs := self._run("ls-remote", "--symref", *where, ref).split()):
                return None
            self._run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *where, f"+{ref}:{MIRRORED}")
        return branch or (refs[1].removeprefix("refs/heads/") if refs[0] == "ref:" else ref)

    def has_a_commit(self) -> bool:
        return bool(self._run("for-each-ref", MIRRORED))

    def blobs(self) -> Iterator[Blob]:
        """Without links and submodules."""
        for line in filter(None, self._run("ls-tree", "-r", "-l", "-z", MIRRORED).split("\0")):
            facts, _, path = line.partition("\t")
            mode, _, blob_id, size = facts.split()
            if mode.startswith("100"):
                yield Blob(path, blob_id, int(size))

    def file(self, path: str) -> bytes:
        return os.fsencode(self._run("cat-file", "blob", f"{MIRRORED}:{path}"))

    def content(self, blob: Blob) -> bytes:
        asks, answers = self._batch
        asks.write(f"{blob.id}\n".encode())
        asks.flush()
        if not answers.readline().endswith(b" blob %d\n" % blob.size):
            raise SourceError("git cannot read a file from its copy of the repository")
        return answers.read(blob.size + 1)[:-1]

    def last_commit(self, path: str) -> Commit | None:
        """The history is read once, and only as far as is needed."""
        while path not in self._last_commits and (change := next(self._history, None)):
            self._last_commits.setdefault(*change)
        return self._last_commits.get(path)

    @cached_property
    def _batch(self) -> tuple[IO[bytes], IO[bytes]]:
        return self._start("cat-file", "--batch")

    @cached_property
    def _history(self) -> Iterator[tuple[str, Commit]]:
        _, log = self._start("log", "-z", "--name-only", "--no-renames", "--format=%x00/%aI %an", MIRRORED)
        return _changes_in(log)

    def _start(self, *arguments: str) -> tuple[IO[bytes], IO[bytes]]:
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        process = subprocess.Popen(["git", *arguments], env=self._environment, stderr=subprocess.DEVNULL, **pipes)  # type: ignore[call-overload]
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process.stdin, process.stdout

    def _run(self, *arguments: str) -> str:
        command, streams = ["git", *arguments], {"stdin": subprocess.DEVNULL, "capture_output": True}
        try:
            done = subprocess.run(command, env=self._environment, timeout=SECONDS_TO_FETCH, check=True, **streams)  # type: ignore[call-overload]
        except subprocess.TimeoutExpired:
            raise SourceError(f"git {arguments[0]} took over {SECONDS_TO_FETCH:,} seconds") from None
        except subprocess.CalledProcessError as error:
            said = " ".join(error.stderr.decode(errors="replace").split())
            raise SourceError(f"git {arguments[0]} failed: {said[:300]}") from None
        return os.fsdecode(done.stdout)

    def close(self) -> None:
        self._cleanup.close()


def _changes_in(log: IO[bytes]) -> Iterator[tuple[str, Commit]]:
    """Fields end in NUL. A commit's starts with a slash, as no path does."""
    rest, commit = b"", None
    while chunk := log.read(2**16):
        *fields, rest = (rest + chunk).split(b"\0")
        for field in fields:
            if field.startswith(b"/"):
                date, _, author = field[1:].decode(errors="replace").partition(" ")
                commit = Commit(author, datetime.fromisoformat(date))
            elif field and commit:
                yield os.fsdecode(field.removeprefix(b"\n")), commit


def _as_environment(settings: Mapping[str, list[str]]) -> dict[str, str]:
    pairs = [(key, value) for key, values in settings.items() for value in values]
    names = (f"GIT_CONFIG_{part}_{number}" for number in range(len(pairs)) for part in ("KEY", "VALUE"))
    return dict(zip(names, (each for pair in pairs for each in pair), strict=True)) | {
        "GIT_CONFIG_COUNT": str(len(pairs))
    }

"""A real Gitea on loopback."""

import base64
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import requests

from benchmarks.services import free_port, is_listening, wait_for
from tests.support.processes import Process

PROGRAM = shutil.which("gitea") or shutil.which("gitea", path=f"{tempfile.gettempdir()}/orbweave-gitea/bin")
PASSWORD = "only for tests"
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
START_SSH_SERVER = true
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {folder}/key
BUILTIN_SSH_SERVER_USER = git
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$1
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    """Its lists have two items a page, and its admin is `boss`. `key` is an SSH key, its own and anyone's."""

    def __init__(self, folder):
        port, self.ssh_port, self.key = free_port(), free_port(), Path(folder, "key")
        self.origin = f"http://127.0.0.1:{port}"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], check=True)
        Path(folder, "app.ini").write_text(SETTINGS.format(port=port, ssh_port=self.ssh_port, folder=folder))
        command = [PROGRAM, "--work-path", folder, "--config", Path(folder, "app.ini")]
        env = os.environ | {"HOME": str(folder)}
        boss = ["--username", "boss", "--email", "boss@example.org", "--password", PASSWORD, "--admin"]
        subprocess.run([*command, "migrate"], env=env, check=True, capture_output=True)
        making = [*command, "admin", "user", "create", *boss, "--access-token"]
        self.token = subprocess.run(making, env=env, check=True, capture_output=True, text=True).stdout.split()[-1]
        self.process = Process([*command, "web"], env)
        wait_for(lambda: is_listening(port))

    def __call__(self, method, path, **fields):
        headers = {"Authorization": f"token {self.token}"}
        answer = requests.request(method, f"{self.origin}/api/v1{path}", json=fields, headers=headers, timeout=60)
        assert answer.ok, answer.text
        return answer.json() if answer.text else None

    def add_user(self, name):
        self("POST", "/admin/users", username=name, email=f"{name}@example.org", password=PASSWORD)

    def add_file(self, repository, path, text):
        self("POST", f"/repos/{repository}/contents/{path}", content=base64.b64encode(text.encode()).decode())

"""npm's oidc-provider, as a process."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.services import QUIET, free_port, is_listening, wait_for

FOLDER = Path(__file__).parent


class Provider:
    def __init__(self, port, claims_file):
        self.issuer, self._claims_file, self._claims = f"http://localhost:{port}", claims_file, {}
        self.settings = {"oidc_issuer": self.issuer, "oidc_client_id": "orbweave", "oidc_client_secret": "a secret"}
        claims_file.write_text("{}")

    def add(self, subject, **claims):
        self._claims[subject] = claims
        self._claims_file.write_text(json.dumps(self._claims))


@contextmanager
def running_provider(folder, public_url):
    if not (FOLDER / "node_modules").exists():
        pytest.skip("oidc-provider is not installed: npm install --prefix tests/support/oidc_provider")
    port, claims_file = free_port(), folder / "claims.json"
    command = ["node", FOLDER / "provider.js", str(port), f"{public_url}/accounts/oidc/callback", claims_file]
    with subprocess.Popen(command, **QUIET) as process:
        try:
            wait_for(lambda: is_listening(port))
            yield Provider(port, claims_file)
        finally:
            process.terminate()

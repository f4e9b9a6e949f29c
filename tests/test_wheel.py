import os
import subprocess
import sys
import zipfile
from urllib.request import urlopen

from benchmarks.services import free_port, is_listening, wait_for
from searchsite.config import ROOT


def test_the_wheel_serves_and_crawls_its_sample_away_from_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "packages")
        assert wheel.getinfo("crawler/download/browser/launch.sh").external_attr >> 16 & 0o001
    [entry_points] = tmp_path.glob("packages/*.dist-info/entry_points.txt")
    assert "orbweave = crawler.cli:main" in entry_points.read_text()

    port = free_port()
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{tmp_path}/packages", "XDG_DATA_HOME": str(tmp_path)}

    def get(path):
        with urlopen(f"http://127.0.0.1:{port}{path}") as response:
            return response.read().decode()

    command = [sys.executable, "-m", "crawler", "serve", "--port", str(port), "--processes", "1"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            wait_for(lambda: is_listening(port))
            wait_for(lambda: "/sample/animals/" in get("/api/search?q=otter"))
            assert "<mark>" in get("/search?q=otter")
            assert ".result" in get("/static/web/site.css")
        finally:
            server.terminate()
    assert (tmp_path / "orbweave" / "orbweave.sqlite3").exists()

"""A real Samba, and moto's S3."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import boto3
import pytest

from benchmarks.services import free_port, is_listening, wait_for
from searchsite.corpus.sites import registry
from tests.sources.passes import add, results, run_pass, titles
from tests.sources.test_folders import write
from tests.support.processes import Process
from tests.web.visitors import body_of, operator

SMBD = shutil.which("smbd") or shutil.which("smbd", path="/usr/sbin")


@pytest.fixture
def samba():
    """Its user is `games`, whom every Debian system has."""
    if not SMBD or os.geteuid():
        pytest.skip("needs root and Samba's smbd")
    with tempfile.TemporaryDirectory() as name:
        root, port = Path(name), free_port()
        (root / "team").mkdir()
        folders = "".join(f"{each} = {root}\n" for each in ("private dir", "lock dir", "pid directory", "ncalrpc dir"))
        (root / "conf").write_text(
            f"[global]\ninterfaces = 127.0.0.1\nbind interfaces only = yes\nsmb ports = {port}\nload printers = no\n"
            f"{folders}state directory = {root}\ncache directory = {root}\nlog file = {root}/log\n"
            f"[team]\npath = {root}/team\n"
        )
        adding = ["pdbedit", "-s", root / "conf", "-a", "-t", "-u", "games"]
        subprocess.run(adding, input=b"sesame\nsesame\n", check=True, capture_output=True)
        server = Process([SMBD, "--foreground", "--no-process-group", "-s", root / "conf"], os.environ)
        try:
            wait_for(lambda: is_listening(port))
            yield root, f"smb://games:sesame@127.0.0.1:{port}/team", server
        finally:
            server.kill_group()


def test_a_share_is_read_kept_current_and_kept_through_an_outage(orbweave, samba):
    root, seed, server = samba
    write(root / "team", "a.md", "Pläne/b.md", ".hidden.md", "closed/c.md")
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)
    site = add(seed)
    assert (run_pass(site), "sesame" in site.seed + site.auth) == ({"indexed": 3}, False)
    assert "Of the otter" in body_of(operator().get(results("otter")[1].url))

    (root / "team/closed").chmod(0o700)
    (root / "team/a.md").unlink()
    assert (run_pass(site), titles("otter")) == ({"unchanged": 1}, ["b"])
    registry.change(site, {"auth": "games:wrong"})
    run_pass(site)
    assert (titles("otter"), site.status.outages) == (["b"], 1)
    server.kill_group()
    run_pass(site)
    assert (titles("otter"), site.status.outages) == (["b"], 2)


def test_a_bucket_is_read_under_its_prefix(orbweave):
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    try:
        endpoint = f"http://127.0.0.1:{port}"
        s3 = boto3.Session("id", "secret", region_name="us-east-1").client("s3", endpoint_url=endpoint)
        s3.create_bucket(Bucket="team")
        for key in ("docs/a.md", "docs/sub/b+c.md", "docs/.hidden/d.md", "docs/empty/", "docs2/e.md"):
            s3.put_object(Bucket="team", Key=key, Body=f"# {key}\n\nAn otter.")
        site = add("s3://team/docs", auth="id:secret", endpoint=endpoint)
        assert (run_pass(site), titles("otter")) == ({"indexed": 2}, ["a", "b+c"])
        s3.delete_object(Bucket="team", Key="docs/a.md")
        assert (run_pass(site), titles("otter")) == ({"unchanged": 1}, ["b+c"])
        assert "An otter" in body_of(operator().get(results("otter")[0].url))
        run_pass(missing := add("s3://other", auth="id:secret", endpoint=endpoint))
        assert "NoSuchBucket" in missing.status.problem
    finally:
        server.stop()

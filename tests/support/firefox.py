"""Debian's Firefox, driven by WebDriver BiDi. Playwright sends commands that the ESR releases lack."""

import asyncio
import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import aiohttp

from benchmarks.services import QUIET, free_port, is_listening, wait_for

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER = "\ue007"
SECONDS_FOR_AN_ANSWER = 90


class Tab:
    def __init__(self, run, socket):
        self._run, self._socket = run, socket
        self.errors = []  # of its scripts
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._call("session.subscribe", events=["log.entryAdded"], contexts=[self._context])

    def _call(self, method, **parameters):
        self._run(self._socket.send_json({"id": 1, "method": method, "params": parameters}))
        while (message := self._run(self._socket.receive_json(timeout=SECONDS_FOR_AN_ANSWER)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        return message.get("result", message)

    def open(self, url):
        """Asks the page whether it has loaded: on a busy machine, the driver can miss the event and wait for ever."""
        answer = self._call("browsingContext.navigate", context=self._context, url=url, wait="none")
        assert "error" not in answer, answer
        self.wait_for("`${document.readyState} ${location.href}`", f"complete {url}")

    def type(self, text):
        actions = [{"type": action, "value": key} for key in text for action in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._call("input.performActions", context=self._context, actions=[keyboard])

    def wait_for(self, expression, text):
        """Until the expression's value has the text. It has none while a page is loading."""

        def has_it():
            target = {"context": self._context}
            answer = self._call("script.evaluate", expression=expression, target=target, awaitPromise=False)
            return text in answer.get("result", {}).get("value", "")

        wait_for(has_it)


@contextmanager
def firefox_tab(profile, dead_end):
    """Firefox calls its maker's servers by itself, so all but loopback goes to a proxy at `dead_end`, a host:port."""
    host, _, port = dead_end.partition(":")
    proxy = {"type": 1, "http": host, "http_port": int(port), "ssl": host, "ssl_port": int(port)}
    proxy |= {"failover_direct": False, "allow_bypass": False}
    network = {f"proxy.{name}": value for name, value in proxy.items()}
    network |= {"dns.disabled": True, "trr.mode": 5, "connectivity-service.enabled": False}
    lines = (f'user_pref("network.{name}", {json.dumps(value)});\n' for name, value in network.items())
    (profile / "user.js").write_text("".join(lines))
    port = free_port()
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, f"--remote-debugging-port={port}"]

    async def new_client():
        return aiohttp.ClientSession()

    with ExitStack() as cleanup:
        browser = cleanup.enter_context(subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, **QUIET))
        cleanup.callback(browser.terminate)
        wait_for(lambda: is_listening(port) and (profile / "WebDriverBiDiServer.json").exists())
        run = cleanup.enter_context(asyncio.Runner()).get_loop().run_until_complete
        client = run(new_client())
        cleanup.callback(lambda: run(client.close()))
        yield Tab(run, run(client.ws_connect(f"ws://127.0.0.1:{port}/session")))

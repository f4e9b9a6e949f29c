"""Machines played by network namespaces on one switch. The switch is in a namespace too, so the real machine's
interfaces, routes and firewall stay as they are, and no packet can leave."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

SUBNET = "10.77.0"


class Machine(NamedTuple):
    namespace: str
    address: str

    def command(self, *command: str) -> list[str]:
        return ["ip", "netns", "exec", self.namespace, *command]

    def plug(self, *, connected: bool) -> None:
        """While it is unplugged, its peers get no answer and no reset."""
        _ip("-n", self.namespace, "link", "set", "eth0", "up" if connected else "down")

    def kill_processes(self) -> None:
        for pid in _ip("netns", "pids", self.namespace).split():
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)


def machines(prefix: str, names: Sequence[str]) -> dict[str, Machine]:
    return {name: Machine(f"{prefix}-{name}", f"{SUBNET}.{number}") for number, name in enumerate(names, 1)}


@contextmanager
def network(prefix: str, names: Sequence[str]) -> Iterator[dict[str, Machine]]:
    """Only the first machine has loopback, which it needs to reach its own address. At the end of the block, all
    namespaces go, with their processes."""
    with ExitStack() as cleanup:
        switch, made = Machine(f"{prefix}-switch", ""), machines(prefix, names)
        for machine in (switch, *made.values()):
            _ip("netns", "add", machine.namespace)
            cleanup.callback(_ip, "netns", "delete", machine.namespace)
            cleanup.callback(machine.kill_processes)
        on_switch = ("-n", switch.namespace, "link")
        _ip(*on_switch, "add", "name", "switch", "up", "type", "bridge")
        for number, machine in enumerate(made.values()):
            _ip(*on_switch, "add", f"port{number}", "type", "veth", "peer", "name", "eth0", "netns", machine.namespace)
            _ip(*on_switch, "set", f"port{number}", "master", "switch", "up")
            _ip("-n", machine.namespace, "address", "add", f"{machine.address}/24", "dev", "eth0")
            machine.plug(connected=True)
        _ip("-n", made[names[0]].namespace, "link", "set", "lo", "up")
        yield made


def _ip(*arguments: str) -> str:
    return subprocess.run(["ip", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

"""Every user of a machine can read a process's command line, but only its owner can read its environment."""

import json
import os
import re
import sys

from searchsite.config import ROOT

HANDED_OVER = "ORBWEAVE_HIDDEN_ARGUMENTS"
# A URL with a password, or an option that takes a secret: as -a NAME=VALUE, or as a flag, which may be abbreviated.
MAY_HAVE_A_SECRET = re.compile(r"@|^(?:-a)?(?:auth|header|cookie|proxy|login_as)=|^--(?:au|hea|coo|prox|login.|tok)")


def hidden_arguments(module: str, arguments: list[str]) -> list[str]:
    """The arguments, once the command line has no secret. If it has one, the process starts again as `module`."""
    if handed_over := os.environ.pop(HANDED_OVER, ""):
        return list(json.loads(handed_over))
    if any(map(MAY_HAVE_A_SECRET.search, arguments[1:])):
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path, HANDED_OVER: json.dumps(arguments)}
        os.execve(sys.executable, [sys.executable, "-P", "-m", module, arguments[0]], environment)
    return arguments

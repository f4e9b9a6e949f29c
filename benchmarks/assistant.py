"""How often MCP's `search` gives an assistant the right page within 2,000 tokens."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from statistics import mean
from typing import Any

from searchsite.config import ROOT

TOKENS = 2000


def ask(questions: Path, environment: Mapping[str, str]) -> list[tuple[list[str], dict[str, Any]]]:
    """For each question, the pages that answer it and the tool's result."""
    cases = [line.split("\t") for line in questions.read_text().splitlines() if "\t" in line]
    calls = ({"name": "search", "arguments": {"query": query, "max_tokens": TOKENS}} for query, _ in cases)
    lines = (json.dumps({"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": c}) for n, c in enumerate(calls))
    output = subprocess.check_output(
        [sys.executable, "manage.py", "mcp"], input="\n".join(lines).encode(), env=environment, cwd=ROOT
    )
    return [(cases[each["id"]][1].split(), each["result"]) for each in map(json.loads, output.splitlines())]


def percentages(answers: list[tuple[list[str], dict[str, Any]]]) -> tuple[float, float]:
    """Of the questions whose answer names a right page, and of those where that page's passage is whole."""
    right = [
        [
            passage
            for passage in result["structuredContent"]["results"]
            if passage["link"].partition("#")[0].endswith(tuple(f"/{page}" for page in pages))
        ]
        for pages, result in answers
    ]
    whole = [[passage for passage in passages if not passage.get("shortened")] for passages in right]
    return 100 * mean(map(bool, right)), 100 * mean(map(bool, whole))

"""Orbweave's Django site: the stored corpus, search over it, and the pages that show it."""

import sys

from searchsite.compiled import CompiledFinder

VERSION = "0.1.0"

sys.meta_path.insert(0, CompiledFinder())

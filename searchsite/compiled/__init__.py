"""The modules that most of a page's or a query's time goes into, compiled by mypyc where there is a C compiler.

A build's folder is named after the source that it was made from, so after an edit the source itself runs again.
"""

import os
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import source_hash, spec_from_file_location
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
BUILDS = PACKAGE / "__pycache__" / "compiled"
LIBRARY = "orbweave"  # mypyc puts all the code into one library, and adds __mypyc to this name

COMPILED = """
    extract/html/block_builder.py extract/html/blocks.py extract/html/inline.py extract/html/links.py
    extract/html/main_text.py extract/html/page.py
    search/indexing/names.py search/indexing/terms.py search/indexing/text_fields.py
    search/page_texts/folded_texts.py search/ranking/scoring.py search/results/highlights.py
    search/results/likely_chunks.py search/results/snippets.py search/results/text_fragments.py
    text/analysis/folding.py text/analysis/languages.py text/analysis/similarity.py text/analysis/tokens.py
    text/analysis/word_variants.py text/documents/passages.py
""".split()
# The compiled code also relies on the types in these. It knows nothing of any other module.
TYPES = ["text/documents/__init__.py"]

_MODULES = {f"searchsite.{path.removesuffix('.py').replace('/', '.')}" for path in COMPILED} | {f"{LIBRARY}__mypyc"}


def build_folder() -> Path:
    source = b"".join((PACKAGE / path).read_bytes() for path in COMPILED + TYPES)
    return BUILDS / source_hash(source + EXTENSION_SUFFIXES[0].encode()).hex()


@cache
def build_in_use() -> Path | None:
    """Decided once, since compiled modules call each other directly and cannot be mixed with their source."""
    return folder if (folder := build_folder()).is_dir() else None


class CompiledFinder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in _MODULES or not (folder := build_in_use()):
            return None
        return spec_from_file_location(name, folder / (name.replace(".", os.sep) + EXTENSION_SUFFIXES[0]))

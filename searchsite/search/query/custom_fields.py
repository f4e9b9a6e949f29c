"""NAME:value is a filter if a document that the viewer sees has such a field. Otherwise it is text, like std:vector."""

import re

from searchsite.search import fields
from searchsite.search.backends.interface import Completion, Reader
from searchsite.search.query.parser import MAX_CLAUSES, Tree, parse

NAME = re.compile(r"(?<![^\s(+-])(\w+):[^\s:]")


def with_custom_fields(tree: Tree, reader: Reader) -> Tree:
    names = sorted({name.lower() for name in NAME.findall(tree.source) if fields.is_custom(name)} - tree.custom)
    asked = [Completion(fields.CUSTOM, f"{name}:", 1) for name in names[:MAX_CLAUSES]]
    known = {name for name, values in zip(names, reader.completions(*asked), strict=False) if values} if asked else ()
    return parse(tree.source, tree.custom.union(known)) if known else tree

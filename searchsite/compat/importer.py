"""Serves the table's old modules and names, each with a DeprecationWarning."""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from searchsite.compat.table import KEYWORDS, MODULES, NAMES

SERVED = MODULES.keys() | {name.partition(":")[0] for name in NAMES}


class OldNamesFinder:
    """A module that has gone is made up. One that is still there gets the names that have left it."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in SERVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:  # a folder with only __pycache__ left in it has none
            spec.loader = _WithOldNames(name, spec.origin)
            return spec
        return ModuleSpec(name, self, is_package=any(other.startswith(f"{name}.") for other in SERVED))  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_old_name, module.__name__)


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_old_name, module.__name__)


def install() -> None:
    sys.meta_path.insert(0, OldNamesFinder())


def _old_name(module: str, name: str) -> Any:
    old, missing = f"{module}:{name}", AttributeError(f"module {module!r} has no attribute {name!r}")
    if name == "__all__" and sys.modules[module].__dict__.get("__file__") is None:
        moved = (each for place in MODULES.get(module, "").split() for each in vars(import_module(place)))
        renamed = (each.partition(":")[2] for each in NAMES if each.startswith(f"{module}:"))
        return [each for each in (*moved, *renamed) if not each.startswith("_")]
    if name.startswith("_") or ("__path__" in vars(sys.modules[module]) and find_spec(f"{module}.{name}")):
        raise missing  # for a submodule, the import goes on to load it
    places = [NAMES[old]] if old in NAMES else [f"{place}:{name}" for place in MODULES.get(module, "").split()]
    for place in places:
        new_module, _, new_name = place.partition(":")
        if new_name in (names := vars(import_module(new_module))):
            advice = "see the Python interface in docs/reference.md" if "compat" in new_module else f"it is now {place}"
            warnings.warn(f"{old} is deprecated: {advice}", DeprecationWarning, stacklevel=2)
            return _with_keywords(names[new_name], KEYWORDS[old]) if old in KEYWORDS else names[new_name]
    raise missing


def _with_keywords(thing: Any, renamed: dict[str, str]) -> Any:
    def translating(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **{renamed.get(name, name): value for name, value in kwargs.items()})

        del wraps(function)(call).__wrapped__  # or its signature would show the new keywords alone
        return call

    if isinstance(thing, type):
        return type(thing.__name__, (thing,), {"__init__": translating(thing.__init__)})  # type: ignore[misc]
    return translating(thing)

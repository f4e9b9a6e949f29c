"""`python -m searchsite.compiled` makes the build for today's source, unless it is there."""

import shutil
import sys
import sysconfig
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import shorten

from searchsite.compiled import BUILDS, COMPILED, LIBRARY, PACKAGE, TYPES, build_folder

# No settings of the project's, and no installed package's types: a build depends on the listed files alone.
MYPY_FLAGS = "--config-file= --explicit-package-bases --follow-imports=skip --no-site-packages --ignore-missing-imports"


def has_compiler() -> bool:
    command, headers = sysconfig.get_config_var("CC") or "cc", Path(sysconfig.get_path("include"))
    return bool(shutil.which(command.split()[0])) and (headers / "Python.h").exists()


def build(folder: Path) -> None:
    """From a copy of the source, since mypy refuses files that are in site-packages."""
    from mypyc.build import mypycify
    from setuptools import setup

    with TemporaryDirectory(dir=BUILDS) as scratch, chdir(scratch):
        shutil.copytree(PACKAGE, PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
        compiled, types = ([f"{PACKAGE.name}/{path}" for path in paths] for paths in (COMPILED, TYPES))
        extensions = mypycify(
            [*MYPY_FLAGS.split(), *compiled, *types], only_compile_paths=compiled, group_name=LIBRARY, opt_level="1",
            debug_level="0",
        )  # fmt: skip
        setup(ext_modules=extensions, script_args=["--quiet", "build_ext", "--build-lib=built", "--parallel=2"])
        Path("built").rename(folder)
    for earlier in set(BUILDS.iterdir()) - {folder}:
        shutil.rmtree(earlier)


def main() -> None:
    if (folder := build_folder()).is_dir():
        return
    if not has_compiler():
        sys.exit("Orbweave is faster with a C compiler and Python's headers. On Debian: apt install gcc python3-dev")
    from filelock import FileLock  # late: every start comes here, and few build

    from searchsite.startup import ending_on_one_line

    with ending_on_one_line(), FileLock(BUILDS.with_suffix(".lock")):
        if folder.is_dir():
            return
        print("Compiling Orbweave's busiest modules, which takes up to a minute", file=sys.stderr)
        BUILDS.mkdir(exist_ok=True)
        try:
            build(folder)
        except (SystemExit, ImportError) as failure:
            cause = "" if isinstance(failure.args[0], int) else f" ({shorten(str(failure), 80)})"
            sys.exit(f"Compiling failed{cause}. Orbweave works all the same, a little more slowly.")
        print("Compiled", file=sys.stderr)


if __name__ == "__main__":
    main()

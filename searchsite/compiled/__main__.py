"""`python -m searchsite.compiled` makes the build for today's source, unless it is there."""

import shutil
import sys
import sysconfig
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from searchsite.compiled import BUILDS, COMPILED, LIBRARY, PACKAGE, TYPES, build_folder

# No settings of the project's, and no installed package's types: a build depends on the listed files alone.
MYPY_FLAGS = ["--config-file=", "--follow-imports=skip", "--no-site-packages", "--ignore-missing-imports"]


def has_compiler() -> bool:
    command, headers = sysconfig.get_config_var("CC") or "cc", Path(sysconfig.get_path("include"))
    return bool(shutil.which(command.split()[0])) and (headers / "Python.h").exists()


def build(folder: Path) -> None:
    from mypyc.build import mypycify
    from setuptools import setup

    shutil.rmtree(BUILDS, ignore_errors=True)  # those of earlier source
    BUILDS.mkdir(parents=True)
    compiled, types = ([str(PACKAGE / path) for path in paths] for paths in (COMPILED, TYPES))
    with TemporaryDirectory(dir=BUILDS) as scratch, chdir(scratch):
        extensions = mypycify(
            [*MYPY_FLAGS, *compiled, *types], only_compile_paths=compiled, group_name=LIBRARY, opt_level="1",
            debug_level="0",
        )  # fmt: skip
        setup(ext_modules=extensions, script_args=["--quiet", "build_ext", "--build-lib=built", "--parallel=2"])
        Path("built").rename(folder)


def main() -> None:
    if (folder := build_folder()).is_dir():
        return
    if not has_compiler():
        sys.exit("Orbweave is faster with a C compiler and Python's headers. On Debian: apt install gcc python3-dev")
    with FileLock(BUILDS.with_suffix(".lock")):
        if not folder.is_dir():
            print("Compiling Orbweave's busiest modules, which takes up to a minute", file=sys.stderr)
            build(folder)


if __name__ == "__main__":
    main()

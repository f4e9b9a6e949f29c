import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from searchsite.compiled import COMPILED, PACKAGE, build_folder
from searchsite.compiled.__main__ import has_compiler

WHERE_TOKENS_RUN = "from searchsite.text.analysis import tokens; print(tokens.__file__, *tokens.words_of('Sea Otter'))"
needs_compiler = pytest.mark.skipif(not has_compiler(), reason="needs a C compiler")


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "searchsite")
    return tmp_path


def python_in(folder, *arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


@needs_compiler
def test_setup_has_compiled_every_listed_module():
    for path in COMPILED:
        module = import_module("searchsite." + path.removesuffix(".py").replace("/", "."))
        assert module.__spec__.origin.startswith(str(build_folder())), "scripts/setup says why"


@needs_compiler
def test_after_an_edit_the_source_runs_and_not_the_build_of_the_old_source(copy):
    assert python_in(copy, "-c", WHERE_TOKENS_RUN).stdout.endswith(".so sea otter\n")
    with (copy / "searchsite" / COMPILED[0]).open("a") as edited:
        edited.write("# edited\n")
    assert python_in(copy, "-c", WHERE_TOKENS_RUN).stdout.endswith("tokens.py sea otter\n")


def test_with_no_compiler_one_line_says_how_to_get_one_and_the_source_runs(copy):
    shutil.rmtree(copy / "searchsite" / "__pycache__", ignore_errors=True)
    [line] = python_in(copy, "-m", "searchsite.compiled", PATH=str(copy)).stderr.splitlines()
    assert "apt install gcc" in line
    assert python_in(copy, "-c", WHERE_TOKENS_RUN).stdout.endswith("tokens.py sea otter\n")

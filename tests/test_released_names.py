"""stored/version-1-names.txt has every public function, class and method of the first release, with its parameters:
`*` marks one that is passed by keyword, and `=` one that has a default."""

import inspect
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from searchsite.config import ROOT
from tests.support.corpus import ORIGIN, store

RELEASED = (Path(__file__).parent / "stored" / "version-1-names.txt").read_text().splitlines()


def fault_of(line):
    path, has_parameters, parameters = line.removesuffix(")").partition("(")
    module, _, name = path.partition(":")
    try:
        thing = reduce(getattr, name.split("."), import_module(module))
        if has_parameters and not inspect.isabstract(thing):
            for given in (parameters.split(), [each for each in parameters.split() if not each.endswith("=")]):
                by_keyword = dict.fromkeys(each.strip("*=") for each in given if each.startswith("*"))
                inspect.signature(thing).bind(*[None] * (len(given) - len(by_keyword)), **by_keyword)
                inspect.signature(thing).bind(**dict.fromkeys(each.strip("*=") for each in given))
    except (ImportError, AttributeError, TypeError) as error:
        return f"{path}: {error}"
    return None


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_released_name_takes_its_released_arguments():
    assert len(RELEASED) > 900
    assert list(filter(None, map(fault_of, RELEASED))) == []


def test_an_old_name_is_the_new_thing_and_says_where_that_is():
    from searchsite.search.query.parser import parse

    with pytest.warns(DeprecationWarning, match="it is now searchsite.search.query.parser:parse"):
        from searchsite.search.query import parse as old
    assert old is parse
    with pytest.raises(ImportError):
        from searchsite.search.query import never_there  # noqa: F401


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_program_for_the_first_release_still_ranks_pages(orbweave):
    from searchsite.search.reader import reading, term

    from searchsite.config import SearchWeights
    from searchsite.search import evidence, matching, ranking, refill, results
    from searchsite.search.query import parse

    store(
        {"/otter": "<title>Otters</title>An otter.", "/eel": "<title>Eels</title>An eel and an otter."}, refresh=False
    )
    refill.settle()

    def job(reader):
        match = matching.read(parse("otter"), reader)
        addresses = [address for _, address in reader.best(ranking.candidate_query(match, SearchWeights()), 10)]
        hits = ranking.weigh(evidence.gather(match, reader, addresses=addresses), SearchWeights())
        found = results.results_of(results.in_order(hits, 0, 10), match.tree, rarities={})
        return [each.url for each in found], reader.count(term(field="exact", text="eel"))

    assert reading(job) == ([f"{ORIGIN}/otter", f"{ORIGIN}/eel"], 1)


def test_the_project_itself_uses_no_old_name():
    program = """
import pkgutil, warnings, crawler, searchsite.startup
warnings.filterwarnings("error", ".* is deprecated: (it is now|see the Python)")
searchsite.startup.load_django()
for package in (crawler, searchsite):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        __import__(module.name)
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)

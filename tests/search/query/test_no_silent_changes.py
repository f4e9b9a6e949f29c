"""A real word is no typo, and a flag is no exclusion."""

import pytest

from searchsite.search import engine
from searchsite.search.indexing.opening import with_index
from searchsite.search.query import matching, spelling
from searchsite.search.query.parser import Occur, parse


def manual(title, *flags, text=""):
    return {
        "title": title,
        "body": f"<dl>{''.join(f'<dt>{flag}</dt><dd>Does more.</dd>' for flag in flags)}</dl>{text}",
    }


PAGES = {
    "/words": {"body": "maturity shipping part highest per die tuber kubernetes receipts millennium separate wreathe"},
    "/more": {"body": "the weather report, onboarding, our garden"},
    "/de": {"lang": "de", "body": "Die Rechnung für den Kinder Garten und das Fahrrad."},
    "/fr": {"lang": "fr", "body": "Une adresse, une etampe, pour le courrier."},
    "/push": manual("kite-push", "-f", "--force", "-n"),
    "/receive": {"body": "Runs on the server for each kite push, 10 times."},
    "/tar": manual("tar", "-x", "-z", "-f", "-s", "-v", "-n", "-a", "-g", "-t", text="Try tar xzf. A tag, or svn."),
    "/svn": {"title": "svn", "body": "No tar here."},
    "/ls": manual("ls", "\u2212l", "\u2212a", text="Or ls la."),
    "/find": manual("find", "-name", "-type"),
    "/gcc": manual("gcc", "-O2", "-I", "-j", text="Try j4."),
    "/kelp": {"body": "kelp beds, by name and vitamin C"},
    "/forest": {"body": "a kelp forest"},
}


@pytest.mark.parametrize(
    ("query", "corrected", "missing", "suggestion"),
    [
        ("maternity", None, ["maternity"], "maturity"),
        ("Shopping cart", None, ["shopping", "cart"], "shipping part"),
        ("biggest", None, ["biggest"], "highest"),
        ("per diem", None, ["diem"], "per die"),
        ("offboarding", None, ["offboarding"], "onboarding"),
        ("kuber", None, ["kuber"], "kubernetes"),
        ("weathe", "weather", [], None),
        ("recipts", "receipts", [], None),
        ("millenium", "millennium", [], None),
        ("seperate maternity -x", "separate maternity -x", ["maternity"], "separate maturity -x"),
        ('"seperate"', None, ["seperate"], '"separate"'),
        ("Rinder", None, ["rinder"], "kinder"),
        ("Rechnugn", "rechnung", [], None),
        ("exampe", None, ["exampe"], "etampe"),
        ("une adrese", "une adresse", [], None),
        ("weather adrese", None, ["adrese"], None),
        ("garxen", "garden", [], None),
        ("garxen lang:de", "garten lang:de", [], None),
        ("Fahrrad garxen", "Fahrrad garten", [], None),
    ],
)
def test_only_a_typo_is_corrected(library, query, corrected, missing, suggestion):
    spelt = with_index(lambda reader: spelling.check(parse(query), reader, mend=True))
    assert (spelt.corrected, spelt.missing, spelt.suggestion) == (corrected, missing, suggestion)


def excluded_by(query):
    tree = with_index(lambda reader: matching.read(parse(query), reader).tree)
    return [text.text for text in tree.texts if text.occur is Occur.NOT]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("kite push -f", "/push"),
        ("kite push origin server -f", "/push"),
        ("kite push -10", "/push"),
        ("sudo tar -xzf backup.tgz", "/tar"),
        ("tar -cjvf", "/tar"),
        ("ls -la", "/ls"),
        ("find . -name x -type f", "/find"),
        ("gcc -O2 -j4 -I/usr/include -DDEBUG=1", "/gcc"),
    ],
)
def test_a_pasted_flag_finds_its_manual(library, query, path):
    assert (library.search(query)[0], excluded_by(query)) == (path, [])


@pytest.mark.parametrize(
    "query", ["kelp -forest", "kelp -name", "kelp -jungle", "vitamin -c", "tar -tag", "tar -svn", "push -force"]
)
def test_a_word_is_still_excluded(library, query):
    assert excluded_by(query) == [query.partition("-")[2]]


def test_a_flag_is_marked_with_its_dash(library):
    first = engine.search("tar -z").results[0]
    assert "-z" in [first.snippet[start:end] for start, end in first.highlights]

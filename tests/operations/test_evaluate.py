import json

import pytest

from searchsite.errors import InputError
from searchsite.operations.evaluation import read_cases
from tests.web.pages import store_shore

CASES = [("otter; crab", ["/otter"]), ('"kelp forest"', ["/kelp", "/a,b.html"]), ("sleep, swim", ["/kelp"])]


def file_with(folder, text):
    (folder / "queries").write_text(text)
    return str(folder / "queries")


@pytest.mark.parametrize(
    "text",
    [
        'otter; crab\t./otter\n"kelp forest"\t/kelp#a /kelp#b /a,b.html\nsleep, swim\t/kelp',
        'otter; crab,/otter\n"""kelp forest""","/kelp /a,b.html"\n"sleep, swim",/kelp',
        'sep=;\n"otter; crab";/otter\n"""kelp forest""";/kelp;/a,b.html\nsleep, swim;/kelp',
        'URLs\tNote\tQuery\n/otter\ta.b\totter; crab\n/kelp, /a,b.html\t\t"""kelp forest"""\n/kelp\tok\tsleep, swim',
        'Ours\n\nquery,url,note\notter; crab,/otter,"a\n/b"\n"""kelp forest""","/kelp /a,b.html"\n"sleep, swim",/kelp',
        'query\turl\tnote\notter; crab\t/otter\t"a\n/b"\n"kelp forest"\t/kelp /a,b.html\nsleep, swim\t/kelp',
    ],
    ids=["typed", "commas", "semicolons", "named columns", "a heading and a note", "a note between tabs"],
)
def test_a_file_of_queries_is_read_however_it_was_saved(tmp_path, text):
    assert [(case.query, case.expected) for case in read_cases(file_with(tmp_path, text))] == CASES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,/a\nb,/b\nc\n", "line 3: expected"),
        ("a,/a\nb\tc,/b\nd;/d", "line 3: expected"),
        ("a\t/a\n" + "b" * 2001 + "\t/b", "line 2: a query may have"),
        ("query,urls\n", "holds no queries"),
    ],
    ids=["no answer", "two delimiters", "too long", "only titles"],
)
def test_a_wrong_file_of_queries_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_cases(file_with(tmp_path, text))


def test_the_command_gives_the_scores_the_misses_and_the_answers_that_no_page_has(orbweave, tmp_path):
    store_shore()
    file = file_with(tmp_path, "crab\t/otter#diet /otter#teeth\nforest\t/klep\n")

    answer = json.loads(orbweave.manage("evaluate", file, "--json", "--misses").out)
    told = orbweave.manage("evaluate", file)

    assert (answer["MRR@10"], answer["nDCG@10"], answer["not_indexed"]) == (0.5, 0.5, ["/klep"])
    assert answer["misses"] == [{"query": "forest", "position": 0, "expected": ["/klep"]}]
    assert told.out.startswith("2 queries: MRR@10 0.500")
    assert told.err == "Not in the index, so never found: /klep\n"
    assert "from 0 to 10" in orbweave.manage("evaluate", file, "--weights", "length_penalty=900", status=2).last_line

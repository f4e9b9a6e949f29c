import random

import pytest

from searchsite.search.written_answers.citations import with_citations

PASSAGES = ["Paid on the 25th.", r"The name is in argv\[0\], and m\[2\]\[1\] is a cell.", "Otters."]
REPLIES = {
    "On the 25th [1]. See [99], or [0].": "On the 25th <0>. See, or.",
    "Both [1, 3][7] and all [1-999999999]": "Both <0><2> and all <0><1><2>",
    "25号[1]。海獭【3】": "25号<0>。海獭<2>",
    "Read argv[0] or m[2][1] on the 25th[1].": "Read argv[0] or m[2][1] on the 25th<0>.",
    "Use `x = [1, 2]` [2]\n```\ny = [3]\n```\nA stray `\nends here [3]": (
        "Use `x = [1, 2]` <1>\n```\ny = [3]\n```\nA stray `\nends here <2>"
    ),
    "\x1b[31mRed\u202e\ud800 [a] [1": "[31mRed [a] [1",
}


@pytest.mark.parametrize("reply", REPLIES, ids=range(len(REPLIES)))
def test_citations_are_the_same_wherever_the_stream_is_cut(reply):
    chance = random.Random(1)
    for cuts in (0, len(reply), *(chance.randrange(len(reply)) for _ in range(30))):
        places = [0, *sorted(chance.sample(range(len(reply)), cuts)), len(reply)]
        pieces = with_citations(map(reply.__getitem__, map(slice, places, places[1:])), PASSAGES)
        assert "".join(piece if isinstance(piece, str) else f"<{piece}>" for piece in pieces) == REPLIES[reply]

import pickle

import pytest

from searchsite.text.documents import Block, Document, Mention

PAGE = Document("Otters", [Block("h1", "Otters", "top"), Block("text", "Menu", main=False)], lang="en")
PAGE.links = {"http://a.example/": [Mention("part", "Herons", 1)], "http://b.example/": []}


@pytest.mark.parametrize("document", [PAGE, Document()])
def test_a_document_comes_whole_from_another_process(document):
    received = pickle.loads(pickle.dumps(document))
    assert repr(received) == repr(document)  # a plain tuple would equal a named one

import gzip
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.download.packing import CompressionError, decompress, zstd
from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer, filler, page_html

COMPRESSORS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
}
TEXT = filler("packed", 300).encode()
stacks = st.lists(st.sampled_from(sorted(COMPRESSORS)), min_size=1, max_size=3)


def compressed(body, codings):
    for name in codings:
        body = COMPRESSORS[name](body)
    return body


@given(stacks)
def test_stacked_codings_are_undone_in_one_header_or_in_several(codings):
    packed = compressed(TEXT, codings)
    assert decompress(packed, [", ".join(codings).upper()], 10_000) == (TEXT, True)
    assert decompress(packed, [*codings, "identity"], 10_000) == (TEXT, True)


@given(stacks, st.data())
def test_a_stream_that_stops_early_is_never_taken_as_whole(codings, data):
    packed = compressed(TEXT, codings)
    body, is_whole = decompress(packed[: data.draw(st.integers(1, len(packed) - 1))], codings, 10_000)
    assert (TEXT.startswith(body), is_whole) == (True, False)


@given(stacks)
def test_output_stops_a_byte_past_the_limit(codings):
    assert len(decompress(compressed(b" " * 1_000_000, codings), codings, 50_000).body) == 50_001


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_streams_in_a_row_are_one_body(coding):
    packed = compressed(b"sea ", [coding]) + compressed(b"otter", [coding])
    assert decompress(packed, [coding], 100) == (b"sea otter", True)


@pytest.mark.parametrize("coding", COMPRESSORS)
def test_a_body_that_is_not_compressed_as_it_says_is_damaged(coding):
    with pytest.raises(CompressionError):
        decompress(page_html("plain").encode(), [coding], 10_000)


def packed_page(word, *codings, keep=None):
    body = compressed(page_html(word, word).encode(), codings)
    return Answer(body[:keep], headers={"Content-Encoding": ", ".join(codings)})


@scenario
def test_a_cut_stream_replaces_no_page(site):
    stacks = {f"/{'-'.join(codings)}": codings for codings in [*([name] for name in COMPRESSORS), ["gzip", "br"]]}
    site.page("/", links=stacks)
    for path, codings in stacks.items():
        site.answers[path] = packed_page(f"otter {path}", *codings)
    yield site.crawl()
    assert site.found("otter") == sorted(stacks)
    for path, codings in stacks.items():
        site.answers[path] = packed_page(f"seal {path}", *codings, keep=-40)
    yield site.crawl()
    assert site.found("otter") == sorted(stacks)


@scenario
def test_a_cut_robots_txt_is_not_read(new_site):
    rules = f"User-agent: *\n# {filler('rules')}\nDisallow: /\n".encode()
    cut_stream, cut_connection = new_site(), new_site()
    cut_stream.answers["/robots.txt"] = Answer(gzip.compress(rules)[:-30], headers={"Content-Encoding": "gzip"})
    cut_connection.answers["/robots.txt"] = Answer(rules[:-12], headers={"Content-Length": len(rules)}, hang_up=True)
    yield cut_stream.crawl() + cut_connection.crawl()
    for site in (cut_stream, cut_connection):
        assert (site.paths(), "cut off" in site.row().status.problem) == ([], True)

"""Content-Encoding, and gzip that is left after it: a sitemap.xml.gz, or a page that was compressed twice.

aiohttp and Scrapy both take a stream that stops early for a whole one, and aiohttp undoes only a single coding.
"""

import sys
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MOST_MEMBERS = 200
MOST_CODINGS = 5
MOST_LAYERS = 2  # of gzip that no header announces


class CompressionError(zlib.error):
    pass


class Decompressed(NamedTuple):
    body: bytes
    is_whole: bool = True


def decompress(body: bytes, content_encoding: Iterable[str], limit: int) -> Decompressed:
    """As much as can be read, and at most a byte more than the limit. Unknown codings, such as "UTF-8", are ignored."""
    names = (name.strip().lower() for header in content_encoding for name in header.split(","))
    announced = [DECODERS[name] for name in names if name in DECODERS]
    if len(announced) > MOST_CODINGS:
        raise CompressionError
    is_whole = True
    try:
        for decoder in (*reversed(announced), *[_gzip_if_it_is] * MOST_LAYERS):
            if body:
                body, reached_its_end = decoder(body, limit + 1)
                is_whole &= reached_its_end
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        raise CompressionError from error
    return Decompressed(body[: limit + 1], is_whole)


def _members(start: Callable[[], Any], magic: bytes, packed: bytes, most: int) -> Decompressed:
    """gzip and zstd may be several streams in a row. What follows the last, such as a cache's comment, is ignored."""
    body = bytearray()
    for _ in range(MOST_MEMBERS):
        member = start()
        body += member.decompress(packed, most - len(body))
        packed = member.unused_data
        if member.eof and not packed.startswith(magic):
            return Decompressed(bytes(body))
        if not member.eof or len(body) >= most:
            break
    return Decompressed(bytes(body), is_whole=False)


_gzip = partial(_members, partial(zlib.decompressobj, wbits=31), MAGIC)


def _gzip_if_it_is(body: bytes, most: int) -> Decompressed:
    return _gzip(body, most) if body.startswith(MAGIC) else Decompressed(body)


def _deflate(packed: bytes, most: int) -> Decompressed:
    has_zlib_header = packed[0] & 0x0F == 8  # the standard asks for it, and some servers leave it out
    stream = zlib.decompressobj(wbits=15 if has_zlib_header else -15)
    return Decompressed(stream.decompress(packed, most), stream.eof)


def _brotli(packed: bytes, most: int) -> Decompressed:
    stream = brotli.Decompressor()
    body = stream.process(packed, output_buffer_limit=most)
    while len(body) < most and not stream.is_finished() and (more := stream.process(b"", output_buffer_limit=most)):
        body += more
    return Decompressed(body[:most], stream.is_finished() and len(body) <= most)


DECODERS: dict[str, Callable[[bytes, int], Decompressed]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": partial(_members, zstd.ZstdDecompressor, ZSTD_MAGIC),
}

"""gzip that is still there after the HTTP client has done its part: a sitemap.xml.gz, or a server's mistake."""

import zlib

MAGIC = b"\x1f\x8b"
MOST_MEMBERS = 200
MOST_LAYERS = 2  # a .gz file that the server compressed again


def unpacked(body: bytes, limit: int) -> bytes:
    """At most a byte more than the limit. Raises zlib.error if the data is damaged."""
    for _ in range(MOST_LAYERS):
        if body.startswith(MAGIC) and len(body) <= limit:
            body = _members_of(body, limit)
    return body


def _members_of(packed: bytes, limit: int) -> bytes:
    """What follows the last member, such as a cache's comment, is ignored."""
    body = bytearray()
    for _ in range(MOST_MEMBERS):
        if not packed.startswith(MAGIC) or len(body) > limit:
            break
        member = zlib.decompressobj(wbits=31)
        body += member.decompress(packed, limit + 1 - len(body))
        packed = member.unused_data
    return bytes(body)

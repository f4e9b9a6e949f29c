from hashlib import blake2b


def stable_id(key: str | bytes) -> int:
    """The database key of a URL, a host or a word: the same on every machine, with no look-up."""
    data = key.encode(errors="replace") if isinstance(key, str) else key
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1

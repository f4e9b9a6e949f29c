from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b


def stable_id(key: str | bytes) -> int:
    """The database key of a URL, a host or a word: the same on every machine, with no look-up."""
    data = key.encode(errors="replace") if isinstance(key, str) else key
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1


def connected(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The ids that these pairs connect, by union-find."""
    parents: dict[int, int] = {}

    def root(member: int) -> int:
        while (parent := parents.setdefault(member, member)) != member:
            grandparent = parents[member] = parents[parent]
            member = grandparent
        return member

    for one, other in pairs:
        parents[root(one)] = root(other)
    groups = defaultdict(list)
    for member in parents:
        groups[root(member)].append(member)
    return list(groups.values())

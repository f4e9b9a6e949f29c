"""A file's owner, group, mode and ACL as a check, in the order in which the kernel reads them: see acl(5)."""

import errno
import grp
import os
import pwd
import struct
from collections import defaultdict
from contextlib import suppress
from functools import cache

from searchsite.corpus.access.acls import EVERYONE, Check

READ, ENTER = 4, 1
OWNER, USER, OWN_GROUP, GROUP, MASK, OTHER = 1, 2, 4, 8, 16, 32  # the tags in Linux's attribute
ATTRIBUTE, ENTRY, HEADER_BYTES = "system.posix_acl_access", struct.Struct("<HHI"), 4


class PosixPermissions:
    def __init__(self) -> None:
        self._by_primary_group = defaultdict(list)
        for user in pwd.getpwall():
            self._by_primary_group[user.pw_gid].append(user.pw_name)
        self._checks = cache(self._checks_of)

    def checks(self, path: str, facts: os.stat_result, wanted: int) -> tuple[Check, ...]:
        """None, if everyone passes."""
        return self._checks(facts.st_uid, facts.st_gid, facts.st_mode, _attribute_of(path), wanted)

    def _checks_of(self, uid: int, gid: int, mode: int, attribute: bytes, wanted: int) -> tuple[Check, ...]:
        entries = list(ENTRY.iter_unpack(attribute[HEADER_BYTES:])) or [(OWN_GROUP, mode >> 3, gid)]
        masked = wanted & mode >> 3  # with an ACL, the mode's middle bits are its mask
        groups = [
            (self._members(gid if tag == OWN_GROUP else number), bool(bits & masked))
            for tag, bits, number in entries
            if tag in (OWN_GROUP, GROUP)
        ]
        check = (
            (_user(uid), bool(wanted & mode >> 6)),
            *((_user(number), bool(bits & masked)) for tag, bits, number in entries if tag == USER),
            *sorted(groups, key=lambda each: not each[1]),  # any one group that may read is enough
            ((EVERYONE,), bool(wanted & mode)),
        )
        return () if all(passes for _, passes in check) else (check,)

    def _members(self, gid: int) -> tuple[str, ...]:
        """Orbweave's group of that name, and the users whom this machine counts in it."""
        named, users = [], self._by_primary_group[gid]
        with suppress(KeyError):
            group = grp.getgrgid(gid)
            named, users = [f"group:{group.gr_name}"], users + group.gr_mem
        return (*named, *(f"user:{name}" for name in sorted(users)))


def _user(uid: int) -> tuple[str, ...]:
    try:
        return (f"user:{pwd.getpwuid(uid).pw_name}",)
    except KeyError:
        return ()


def _attribute_of(path: str) -> bytes:
    if not hasattr(os, "getxattr"):
        raise OSError(errno.ENOTSUP, "permissions=source needs Linux, whose ACLs Orbweave can read")
    try:
        return os.getxattr(path, ATTRIBUTE, follow_symlinks=False)
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.ENOTSUP):
            raise
        return b""

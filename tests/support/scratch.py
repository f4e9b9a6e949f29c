"""Tests write into memory where they can: syncing and deleting files on a disk costs CPU, and much waiting."""

import os
import shutil
import tempfile

MEMORY = "/dev/shm"
BYTES_A_RUN = 8 * 2**30


def scratch_folder():
    has_room = os.path.isdir(MEMORY) and shutil.disk_usage(MEMORY).free > BYTES_A_RUN
    return MEMORY if has_room and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC else tempfile.gettempdir()


def pytest_configure():
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", scratch_folder())

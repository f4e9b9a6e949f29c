import sys

PROGRAM = """
import sys
from searchsite.startup import load_django

load_django()
report = open(sys.argv[1], "w")

def write():
    report.write("otter")

write()
"""


def test_a_program_that_leaves_a_file_open_loses_nothing_by_loading_orbweave(orbweave, tmp_path):
    assert orbweave.start(sys.executable, "-c", PROGRAM, tmp_path / "report").ended().status == 0
    assert (tmp_path / "report").read_text() == "otter"

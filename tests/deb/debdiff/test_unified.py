import subprocess
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gdbproof.deb.debdiff.unified import unified_diff

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "\n", "\f", "é", "+", "-- "]), min_size=1).map("".join)


@given(start=TEXTS, old=st.just("") | TEXTS, new=TEXTS, end=st.just("") | TEXTS)
def test_patch_turns_the_old_file_into_the_new(start, old, new, end):
    before, after = start + old + end, start + new + end
    diff = unified_diff("gdb-16.3", {"kept": before}, {"kept": after, "new": new})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kept").write_text(before)
        subprocess.run(["patch", "-p1", "--fuzz=0"], input=diff.encode(), cwd=folder, check=True)
        assert (Path(folder, "kept").read_text(), Path(folder, "new").read_text()) == (after, new)

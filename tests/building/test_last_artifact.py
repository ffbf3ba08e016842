import io
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from gdbproof.build.builder import KIND, last_artifact
from gdbproof.build.tree import LastBuild, record_build
from gdbproof.errors import BadInput
from gdbproof.workspace import Workspace

INPUTS = {"image": "any"}
PROVENANCE = b'{"format": 1, "recipe": "gdb-16", "suite": "trixie", "depends": ["libc6"]}'


def test_a_build_in_progress_is_waited_for(empty_cache, tmp_path):
    started, may_finish = threading.Event(), threading.Event()

    def build(folder):
        record_build(empty_cache, "gdb-16", LastBuild(INPUTS, "tree", keep=False))
        started.set()
        may_finish.wait()
        with tarfile.open(folder / "gdb.tar.gz", "w:gz") as tar:
            member = tarfile.TarInfo("gdb/provenance.json")
            member.size = len(PROVENANCE)
            tar.addfile(member, io.BytesIO(PROVENANCE))

    with ThreadPoolExecutor() as pool:
        pool.submit(empty_cache.get, KIND, "GDB", INPUTS, build)
        started.wait()
        waiting = pool.submit(last_artifact, Workspace(tmp_path, cache=empty_cache), "gdb-16")
        ended_early = wait([waiting], timeout=0.2).done
        may_finish.set()
        assert not ended_early
        assert waiting.result().needs.depends == ("libc6",)


def test_a_build_that_left_nothing_is_named(empty_cache, tmp_path):
    with pytest.raises(BadInput, match="has not been built"):
        last_artifact(Workspace(tmp_path, cache=empty_cache), "gdb-16")
    record_build(empty_cache, "gdb-16", LastBuild(INPUTS, "tree", keep=False))
    with pytest.raises(BadInput, match="its last build failed"):
        last_artifact(Workspace(tmp_path, cache=empty_cache), "gdb-16")

import json
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from gdbproof.support import localtools
from gdbproof.support.files import sha256

OBJDUMP = "llvm-objdump-19"
SOURCES = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def programs(workspace, tools_image):
    """The folder of what programs/build.sh makes with the real hipcc."""
    # Debian 12's default LLVM is too old for gfx1100.
    localtools.require({OBJDUMP: "llvm-19"}, "to test inspect")
    sources = {path.name: path for path in SOURCES.iterdir()}

    def build(folder):
        with workspace.engine.container(tools_image) as container:
            container.put("/src", sources)
            built = container.run(["sh", "-c", "sh build.sh && tar -cf out.tar -C out ."], cwd="/src")
            assert built.ok, built.output
            container.get("/src/out.tar", folder / "out.tar")
        with tarfile.open(folder / "out.tar") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (folder / member.name).write_bytes(archive.extractfile(member).read())
        (folder / "out.tar").unlink()

    inputs = {"image": tools_image} | {name: sha256(path) for name, path in sources.items()}
    return workspace.cache.get("test-programs", "HIP programs to inspect", inputs, build)


@pytest.fixture
def inspect(gdbproof, tmp_path):
    """Inspect a file on a machine with no GPU, unless a test puts one in tmp_path/machine."""

    def run(path, *options, env=None):
        machine = {"GDBPROOF_GPU_ROOT": tmp_path / "machine", "PATH": tmp_path / "bin"}
        result = gdbproof("inspect", "--json", path, *options, env=machine | (env or {}))
        document = json.loads(result.stdout)
        findings = {finding["cause"]: finding for finding in document.get("findings", ())}
        return SimpleNamespace(
            code=result.returncode, document=document, findings=findings, stderr=result.stderr
        )

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to(shutil.which("sh"))
    if objdump := shutil.which(OBJDUMP):
        (tmp_path / "bin" / OBJDUMP).symlink_to(objdump)
    return run

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

ELF_PROGRAM = Path(shutil.which("true")).read_bytes()


@pytest.fixture
def make_deb(tmp_path):
    """Build a real .deb with dpkg-deb. A file whose content is None is a small ELF program."""

    def make(name="gdb", files=None, *, scripts=None, compression="xz", **fields):
        root = tmp_path / "roots" / name
        shutil.rmtree(root, ignore_errors=True)
        control = {"Package": name, "Version": "1:1.0-1", "Architecture": "amd64"} | fields
        control |= {"Maintainer": "Test <test@example.org>", "Description": "for a test"}
        contents = {"DEBIAN/control": "".join(f"{key}: {value}\n" for key, value in control.items())}
        contents |= {f"DEBIAN/{script}": f"#!/bin/sh\n{body}\n" for script, body in (scripts or {}).items()}
        contents |= {f"usr/bin/{name}": None} if files is None else files
        for path, content in contents.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(ELF_PROGRAM if content is None else content.encode())
            (root / path).chmod(0o755)
        deb = tmp_path / f"{name}_{control['Architecture']}.deb"
        build = ["dpkg-deb", "--root-owner-group", f"-Z{compression}", "--build", root, deb]
        subprocess.run(build, check=True, capture_output=True)
        return deb

    return make


@pytest.fixture
def make_changes():
    def make(*files):
        def rows(algorithm, middle=""):
            digests = {file: hashlib.new(algorithm, file.read_bytes()).hexdigest() for file in files}
            return "".join(f" {digests[file]} {file.stat().st_size} {middle}{file.name}\n" for file in files)

        changes = files[0].with_name("upload.changes")
        changes.write_text(
            "Format: 1.8\nSource: gdb\nVersion: 1.0-1\nArchitecture: amd64\nDistribution: trixie\n"
            f"Checksums-Sha256:\n{rows('sha256')}Files:\n{rows('md5', 'devel optional ')}"
        )
        return changes

    return make

import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

ELF_PROGRAM = Path(shutil.which("true")).read_bytes()
HERE = Path(__file__).parent


@pytest.fixture
def tree(tmp_path):
    """A tree with debian/ alone, laid out as gdb's is. Its source, standin/, compiles in a moment."""
    debian = shutil.copytree(HERE / "packaging", tmp_path / "work/my tree/debian")
    (debian / "control").write_text((debian / "control.in").read_text().replace("@TS@", ""))
    return debian.parent


@pytest.fixture
def orig(tree):
    """The orig tarball, beside the tree."""
    path = tree.with_name("gdb_16.3.orig.tar.gz")
    with tarfile.open(path, "w:gz") as tar:
        tar.add(HERE / "standin", "gdb-16.3")
    return path


@pytest.fixture
def package(gdbproof, workspace, tmp_path):
    """Run `package PATH`, and give its report. `says` is what the gdb in the package prints."""

    def run(path, *options, profile="quick"):
        options = ("--no-verify", "--json", "--engine", workspace.engine.url, "--profile", profile, *options)
        result = gdbproof("package", path, "--out", "results", *options)
        report = {"checks": [], "artifacts": [], "stderr": result.stderr} | json.loads(result.stdout)
        report["statuses"] = {check["id"]: check["status"] for check in report["checks"]}
        report["error"] = report["error"] and report["error"]["message"]
        for deb in (
            name for name in report["artifacts"] if name.startswith("gdb_") and name.endswith(".deb")
        ):
            subprocess.run(["dpkg-deb", "-x", tmp_path / "results" / deb, tmp_path / "root"], check=True)
            report["says"] = subprocess.check_output([tmp_path / "root/usr/bin/gdb"], text=True).strip()
        return report

    return run


@pytest.fixture
def pack(tmp_path, orig):
    """Make a tree's debian/ into a source package, and give its .dsc. Nothing is checked."""

    def run(tree, *, source="gdb", member=None):
        version = re.search(r"\((\S+)\)|$", (tree / "debian/changelog").read_text())[1] or "16.3-1"
        version = version if re.fullmatch(r"[\d.]+-[\w.+~]+", version, re.ASCII) else "16.3-1"
        folder = tmp_path / "source packages"
        folder.mkdir(exist_ok=True)
        upstream = shutil.copy(orig, folder / f"{source}_{version.partition('-')[0]}.orig.tar.gz")
        files = [upstream, folder / f"{source}_{version}.debian.tar.gz"]
        with tarfile.open(files[1], "w:gz", compresslevel=1) as tar:
            tar.add(tree / "debian", "debian")
            if member:
                tar.addfile(member, io.BytesIO(bytes(member.size)))
        dsc = folder / f"{source}_{version}.dsc"
        lists = f"Checksums-Sha256:\n{checksums(files, 'sha256')}Files:\n{checksums(files, 'md5')}"
        dsc.write_text(f"Format: 3.0 (quilt)\nSource: {source}\nVersion: {version}\n{lists}")
        return dsc

    return run


def checksums(files, algorithm, middle=""):
    digests = {file: hashlib.new(algorithm, file.read_bytes()).hexdigest() for file in files}
    return "".join(f" {digests[file]} {file.stat().st_size} {middle}{file.name}\n" for file in files)


@pytest.fixture
def make_deb(tmp_path):
    """Build a real .deb with dpkg-deb. A file whose content is None is a small ELF program.

    `in_opt` is a tarball to unpack in /opt.
    """

    def make(name="gdb", files=None, *, scripts=None, in_opt=None, compression="xz", **fields):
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
        if in_opt:
            shutil.unpack_archive(in_opt, root / "opt")
        deb = tmp_path / f"{name}_{control['Architecture']}.deb"
        build = ["dpkg-deb", "--root-owner-group", f"-Z{compression}", "--build", root, deb]
        subprocess.run(["env", "SOURCE_DATE_EPOCH=1000000000", *build], check=True, capture_output=True)
        return deb

    return make


@pytest.fixture
def make_changes():
    def make(*files):
        changes = files[0].with_name("upload.changes")
        changes.write_text(
            "Format: 1.8\nSource: gdb\nVersion: 1.0-1\nArchitecture: amd64\nDistribution: trixie\n"
            f"Checksums-Sha256:\n{checksums(files, 'sha256')}"
            f"Files:\n{checksums(files, 'md5', 'devel optional ')}"
        )
        return changes

    return make

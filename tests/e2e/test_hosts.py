"""gdbproof on real Debian hosts, which are virtual machines. The checks are few, since emulation is slow."""

import json
import shutil
import subprocess
import tempfile

import pytest

from gdbproof.build.artifact import Artifact
from gdbproof.containers import images
from gdbproof.testbed import provision
from gdbproof.testbed.targets import ArtifactTarget

pytestmark = pytest.mark.e2e

CHECKS = ("host/ordinary-program", "host/attach", "gpu/kernel-printf")
VERIFY = f"verify /gdb.tar.gz --simulate gfx906 --timeout 900 -k '{' or '.join(CHECKS)}'"
WITH_NO_NEW_PRIVILEGES = """\
import runpy
from gdbproof.engine.client import Engine
Engine._stacks_apparmor_labels = lambda *_: False
runpy.run_module("gdbproof", run_name="__main__")
"""
ON_PODMAN = f"""
systemctl start basic.target dbus podman.socket
install --directory --owner=user --mode=700 /run/user/1000
as_user() {{ runuser -u user -- env XDG_RUNTIME_DIR=/run/user/1000 "$@"; }}
as_user podman system service --time=0 unix:///run/user/1000/api.sock &
podman info --format=json >podman.json
as_user podman info --format=json >rootless.json
as_user gdbproof {VERIFY} --engine unix:///run/user/1000/api.sock --out rootless &
rootless=$!
gdbproof {VERIFY} --out rootful
python3 /unguarded.py {VERIFY} -k host/ordinary-program --out unguarded
wait $rootless
"""
STORAGE = {"root": "var/lib/containers/storage", "user": "home/user/.local/share/containers/storage"}


def statuses(report):
    return {check["id"]: check["status"] for check in report["checks"]}


def assert_a_wave_stopped(report):
    assert (report["outcome"], report["gpu_kind"]) == ("passed", "simulator")
    assert [statuses(report)[name] for name in CHECKS] == ["passed"] * len(CHECKS)


def test_a_cross_built_gdb_stops_a_wave_on_arm64(gdbproof, virtual_machine, tmp_path):
    assert gdbproof("build", "gdb-16", "--arch", "arm64").returncode == 0
    artifact, machine = tmp_path / "out/gdb-16-arm64/gdb-16.tar.gz", virtual_machine("arm64")
    machine.install("hipcc", "g++", "make", *Artifact.read(artifact).needs.depends)
    shutil.copy(artifact, machine.root / "gdb.tar.gz")
    machine.run(f"gdbproof {VERIFY} --testbed host --out native")
    assert_a_wave_stopped(machine.report("native"))


def test_podman_with_crun_and_apparmor(gdbproof, virtual_machine, workspace, tmp_path):
    """The images, the simulator and the programs are made here, where that is quick."""
    assert gdbproof("build", "gdb-16", "--no-verify").returncode == 0
    artifact, machine = tmp_path / "out/gdb-16/gdb-16.tar.gz", virtual_machine("amd64")
    assert gdbproof("verify", artifact, "-k", " or ".join(CHECKS), "--out", "here").returncode == 0
    machine.install("apparmor", "crun", "dbus", "passwd", "podman", "uidmap")
    subprocess.run(["chroot", machine.root, "useradd", "--create-home", "user"], check=True)
    shutil.copy(artifact, machine.root / "gdb.tar.gz")
    copy_images(workspace, Artifact.read(artifact), machine.root / STORAGE["root"], tmp_path)
    (machine.root / STORAGE["user"]).parent.mkdir(parents=True)
    subprocess.run(["cp", "--archive", STORAGE["root"], STORAGE["user"]], cwd=machine.root, check=True)
    for home in ("root", "home/user"):
        for kind in ("simulator", "program"):
            entries = f"entries/{kind}"
            shutil.copytree(workspace.cache.root / entries, machine.root / home / ".cache/gdbproof" / entries)
    subprocess.run(["chroot", machine.root, "chown", "--recursive", "user:", "/home/user"], check=True)
    machine.write("unguarded.py", WITH_NO_NEW_PRIVILEGES)
    machine.run(ON_PODMAN)

    results = machine.folder / "results"
    host, user = (
        json.loads((results / f"{each}.json").read_text())["host"] for each in ("podman", "rootless")
    )
    assert (user["security"]["rootless"], user["ociRuntime"]["name"]) == (True, "crun")
    assert (host["ociRuntime"]["name"], host["cgroupVersion"]) == ("crun", "v2")
    assert (host["cgroupManager"], host["security"]["apparmorEnabled"]) == ("systemd", True)
    assert_a_wave_stopped(machine.report("rootful"))
    assert_a_wave_stopped(machine.report("rootless"))
    assert "Permission denied" in machine.report("unguarded")["error"]["message"]


def copy_images(workspace, artifact, storage, scratch):
    """Put those that verifying the artifact needs in a Podman's storage."""
    target, api = ArtifactTarget.of(workspace, artifact), workspace.engine.api
    parents = (
        images.platform_image(target.platform, workspace.archive),
        provision.tools_image(workspace, target.platform),
    )
    names = [image.tag for parent in parents for image in (parent, target.image(parent))]
    address, archive = f"{api.base_url}/v{api.api_version}/images/get", scratch / "images.tar"
    with api.get(address, params={"names": names}, stream=True) as response, archive.open("wb") as file:
        response.raise_for_status()
        file.writelines(response.iter_content(1 << 20))
    with tempfile.TemporaryDirectory(dir="/tmp") as runtime:  # Its path must be short.
        podman = ["podman", f"--root={storage}", f"--runroot={runtime}", f"--tmpdir={runtime}/tmp"]
        podman += ["--storage-driver=overlay", "--storage-opt=overlay.skip_mount_home=true"]
        subprocess.run([*podman, "load", "--quiet", f"--input={archive}"], check=True)
    archive.unlink()
    # Its database has this machine's paths, and nothing about images.
    subprocess.run(["rm", "-rf", "libpod", "db.sql"], cwd=storage, check=True)

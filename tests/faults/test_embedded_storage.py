import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from gdbproof.support import localtools

pytestmark = pytest.mark.engine
AWKWARD = """a cache, "isn't" $HOME: é日本\\"""


@pytest.fixture
def open_folder():
    """An ordinary user cannot reach pytest's folders."""
    with tempfile.TemporaryDirectory(prefix="gdbproof-test-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def as_nobody(site, folder):
    """Root gives `nobody` subordinate ids that only these commands see."""
    user = pwd.getpwnam("nobody")
    (folder / "ids").write_text("nobody:3000000:65536\n")
    bind = 'mount --bind "$0" /etc/subuid && mount --bind "$0" /etc/subgid && exec "$@"'
    drop = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups", "env"]
    site.python = ["unshare", "--mount", "sh", "-c", bind, folder / "ids", *drop, sys.executable]
    site.env |= {"HOME": str(folder), "USER": "nobody", "LOGNAME": "nobody"}
    subprocess.run(["chown", "-R", f"{user.pw_uid}:{user.pw_gid}", folder], check=True)
    if site.run("--version").returncode != 0:
        pytest.skip("an ordinary user cannot read this Python or this checkout")


@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_an_awkward_cache_path_from_start_to_clean(user, new_site, open_folder, good_gdb):
    if user == "root" and os.geteuid() != 0:
        pytest.skip("the tests do not run as root")
    good_gdb[1], good_gdb[-1] = shutil.copy(good_gdb[1], open_folder), open_folder / "out"
    with new_site(open_folder / AWKWARD) as site:
        if user == "ordinary" and os.geteuid() == 0:
            localtools.require({"newuidmap": "uidmap"}, "to test as an ordinary user")
            as_nobody(site, open_folder)
        site.import_base()
        result = site.run(*good_gdb)
        assert result.returncode == 0, result.stderr
        assert re.search(
            r"testbed.image_date: \d{4}-\d\d-\d\d", (open_folder / "out/summary.txt").read_text()
        )
        site.assert_nothing_is_left()

        cleaned = json.loads(site.run("clean", "--all", "--json").stdout)
        assert {item["kind"] for item in cleaned["items"] if item["fate"] == "removed"} == {"entry", "image"}
        assert not (site.cache / "podman").exists()
        site.assert_nothing_is_left()


def test_four_runs_share_the_embedded_storage(site, start, good_gdb):
    runs = [start(*good_gdb[:-1], f"out-{number}", env=site.env) for number in range(4)]
    assert [run.wait() for run in runs] == [0] * 4, [run.output for run in runs]
    site.assert_nothing_is_left()


def test_a_disk_that_fills_under_the_engine(new_site, small_disk, toy_source):
    with new_site(toy_source.cache) as site:
        with small_disk(site.cache / "podman", "20m"):
            result = site.run("build", toy_source.recipe, "--no-verify")
            site.assert_nothing_is_left()
        assert result.returncode == 4
        assert toy_source.report["error"]["findings"][0]["cause"] == "disk-full", result.stderr


def test_clean_removes_storage_that_the_engine_cannot_read(new_site, tmp_path, good_gdb):
    with new_site(tmp_path / "cache") as site:
        site.import_base()
        site.assert_nothing_is_left()
        for name in ("libpod/bolt_state.db", "db.sql"):
            (site.cache / "podman" / name).write_text("rot" * 10_000)
        result = site.run(*good_gdb)
        assert result.returncode == 4
        assert "gdbproof clean --all" in result.stderr
        assert site.run("clean", "--all").returncode == 0
        assert not (site.cache / "podman").exists()
        site.assert_nothing_is_left()


def test_storage_from_0_1_0_is_recognised_and_a_users_file_in_it_stays(new_site, tmp_path, good_gdb):
    with new_site(tmp_path / "cache") as site:
        site.import_base()
        (site.cache / "podman/gdbproof-runtime-folder").unlink()
        (site.cache / "podman/notes").write_text("mine")
        assert site.run(*good_gdb).returncode == 0
        assert site.run("clean", "--all").returncode == 0
        assert sorted(path.name for path in site.cache.glob("podman/*")) == [
            "gdbproof-runtime-folder",
            "notes",
        ]


def test_a_folder_that_cannot_be_listed_does_not_outlast_its_run(new_site, open_folder):
    """Rootless Podman 5 leaves one when an image's build is interrupted."""
    with new_site(open_folder / "cache") as site:
        if os.geteuid() == 0:
            localtools.require({"newuidmap": "uidmap"}, "to test as an ordinary user")
            as_nobody(site, open_folder)
        site.import_base()
        leave = (
            "import os, sys; os.makedirs(sys.argv[1] + '/mnt/rootfs'); os.chmod(sys.argv[1] + '/mnt', 0o100)"
        )
        subprocess.run([*site.python, "-c", leave, site.runtime_folder / "runs/dead/buildah1"], check=True)
        assert site.run("clean", "--all").returncode == 0
        assert not (site.cache / "podman").exists()
        site.assert_nothing_is_left()


def test_the_engine_of_another_root_with_the_same_paths_is_spared(site, good_gdb):
    marked = {"CONTAINERS_CONF": f"{site.runtime_folder}/runs/other/containers.conf", "PATH": os.defpath}
    script = 'mount -t tmpfs none /tmp && mkdir "$0" && echo ready && exec cat'
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, site.runtime_folder]
    with subprocess.Popen(argv, env=marked, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"ready\n"
        assert site.run(*good_gdb).returncode == 0
        assert other.communicate(b"alive")[0] == b"alive"

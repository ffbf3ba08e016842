"""The output folder has the last run's packages or none, and the user's files stay as they are."""

import pytest

from gdbproof.deb.delivery import deliver, remove_packages
from gdbproof.errors import BadInput
from gdbproof.support.archive import Archive
from gdbproof.workspace import Workspace

SIGNED = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n{}\n"
SIGNED += "-----BEGIN PGP SIGNATURE-----\n\nAA\n-----END PGP SIGNATURE-----\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def build(tmp_path, make_changes):
    def make(*names):
        (tmp_path / "build").mkdir(exist_ok=True)
        for name in names:
            (tmp_path / "build" / name).write_text(f"the build's {name}")
        return make_changes(*(tmp_path / "build" / name for name in names))

    return make


@pytest.fixture
def offline(gdbproof, tmp_path):
    return lambda *arguments: gdbproof(*arguments, "--engine", f"unix://{tmp_path}/no-engine")


def sign(path):
    path.write_text(SIGNED.format(path.read_text()))
    return path.read_text()


def debs(out):
    return sorted(path.name for path in out.rglob("*.deb"))


@pytest.mark.parametrize("command", ["package", "debdiff"])
def test_a_failed_run_leaves_no_earlier_packages(offline, build, out, tree, pack, command):
    for subfolder in (".", "dbgapi", "packages"):
        deliver(Workspace(out).outputs, build("gdb_1.deb"), subfolder)
    (out / "mine.deb").touch()
    dsc = pack(tree)
    dsc.write_text("damaged")
    assert offline(command, dsc, "--out", out, *(["--build"] * (command == "debdiff"))).returncode == 2
    assert (debs(out), list(out.rglob("*.changes"))) == (["mine.deb"], [])


def test_a_refused_command_line_removes_nothing(offline, build, out, tree):
    deliver(Workspace(out).outputs, build("gdb_1.deb"))
    before = set(out.iterdir())
    for words in ([tree, "--revision", "2"], [tree, "--suite", "Sid!"], [tree / "debian"], ["gdb-99"]):
        assert offline("package", *words, "--out", out).returncode == 2
    assert set(out.iterdir()) == before


def test_extra_packages_and_a_signed_upload_stay(build, out):
    workspace = Workspace(out)
    deliver(workspace.outputs, build("library_1.deb"), "dbgapi")
    sign(deliver(workspace.outputs, build("gdb_1.deb"))[0])
    remove_packages(Workspace(out, archive=Archive(extra_packages=(out / "dbgapi",))))
    assert debs(out) == ["gdb_1.deb", "library_1.deb"]


def test_the_packages_of_release_0_1_0_are_known_as_gdbproofs(build, out):
    out.mkdir()
    changes = build("gdb_1.deb")
    changes.parent.rename(out / "packages")
    (out / "packages/.delivered").write_text(f"{changes.name}\ngdb_1.deb")
    remove_packages(Workspace(out))
    assert debs(out) == []


def test_the_users_copy_of_a_file_stays_theirs_and_a_different_one_is_refused(build, out):
    out.mkdir()
    (out / "gdb_1.deb").write_text("the build's gdb_1.deb")
    (out / "gdb_2.deb").write_text("mine")
    workspace = Workspace(out)
    with pytest.raises(BadInput, match=r"gdb_2\.deb would be replaced"):
        deliver(workspace.outputs, build("gdb_3.deb", "gdb_2.deb"))
    deliver(workspace.outputs, build("gdb_1.deb"))
    remove_packages(workspace)
    assert debs(out) == ["gdb_1.deb", "gdb_2.deb"]


@pytest.mark.slow
def test_the_signature_of_the_input_is_kept(offline, tree, pack):
    dsc = pack(tree)
    signed = sign(dsc)
    result = offline("package", dsc, "--out", dsc.parent)
    assert (result.returncode, dsc.read_text()) == (2, signed)
    assert f"{dsc.name} would be replaced" in result.stderr

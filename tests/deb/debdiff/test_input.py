"""Source packages that are damaged, foreign or oddly saved."""

import tarfile

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def refused(gdbproof, tmp_path):
    """The error of a command that must stop before it needs an engine or writes a debdiff."""

    def run(*arguments, env=None):
        result = gdbproof("debdiff", *arguments, "--engine", f"unix://{tmp_path}/no-engine", env=env)
        assert result.returncode == 2, result.stderr
        assert "hint:" in result.stderr
        assert not list(tmp_path.glob("out/*/*.debdiff"))
        return result.stderr

    return run


def test_wrong_checksum(tree, pack, refused):
    dsc = pack(tree)
    dsc.with_name("gdb_16.3.orig.tar.gz").write_bytes(b"truncated")
    assert "gdb_16.3.orig.tar.gz does not have the checksum" in refused(dsc)


def test_missing_file(tree, pack, refused):
    dsc = pack(tree)
    dsc.with_name("gdb_16.3-1.debian.tar.gz").unlink()
    assert "not beside it" in refused(dsc)


def test_file_named_outside_the_folder(tree, pack, refused):
    dsc = pack(tree)
    dsc.write_text(dsc.read_text().replace(" gdb_16.3.orig", " ../gdb_16.3.orig"))
    assert "not one plain file name" in refused(dsc)


@pytest.mark.parametrize("name", ["../outside", "/outside", "debian/../../outside"])
def test_member_outside_debian(tree, pack, refused, name):
    assert "would unpack outside its folder" in refused(pack(tree, member=tarfile.TarInfo(name)))


def test_packaging_past_the_limit(tree, pack, refused):
    member = tarfile.TarInfo("debian/huge")
    member.size = 65 << 20
    assert "more than 64 MiB" in refused(pack(tree, member=member))


def test_another_package(tree, pack, refused):
    assert "source of hello, not of gdb" in refused(pack(tree, source="hello"))


@pytest.mark.parametrize(
    "content", [b"", b"\x7fELF\0", b"Source: gdb\n", b"-----BEGIN PGP SIGNED MESSAGE-----\n"]
)
def test_not_a_dsc(tmp_path, refused, content):
    (tmp_path / "gdb.dsc").write_bytes(content)
    assert "gdb.dsc" in refused("gdb.dsc")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("changelog", "16.3-1", "15.1-1", "too old"),
        ("changelog", "gdb (", "gdb ", "cannot read debian/changelog"),
        ("rules", "multiarch_configure_args =", "multiarch_configure_args :=", "not laid out as"),
        ("rules", "--prefix=/usr", "--enable-targets=avr", "list of targets of its own"),
        ("rules", "--enable-targets=all", "--enable-targets=avr", "--enable-targets=all"),
        ("control", "Build-Depends", "Build-Conflicts", "no Build-Depends"),
        ("control", "libc6-dev", "amd-dbgapi-dev | other", "with an alternative"),
        ("control", "libc6-dev", "other | amd-dbgapi-dev", "with an alternative"),
        ("rules", "--prefix=/usr", "--with-amd-dbgapi", "amdgcn is not among gdb's targets"),
        ("rules", "--prefix=/usr", "--with-amd-dbgapi --enable-targets=amdgcn", "no build dependency"),
    ],
)
def test_packaging_that_it_cannot_be_sure_of(tree, pack, refused, name, old, new, message):
    path = tree / "debian" / name
    path.write_text(path.read_text().replace(old, new))
    assert message in refused(pack(tree))


def test_feature_already_in_the_other_package(tree, pack, patch, gdbproof):
    patch(tree, "--in", "gdb-multiarch")
    result = gdbproof("debdiff", pack(tree))
    assert result.returncode == 2
    assert "pass --in gdb-multiarch" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Trixie!"], "not the name of a suite"),
        (["missing.dsc", "--build"], "cannot read the .dsc"),
        (["trixie", "--suite", "sid"], "two suites"),
        (["trixie", "--require-gpu"], "need --build"),
        (["trixie", "--build", "--jobs", "0"], "--jobs"),
        (["gdb.dsc", "--source-version", "17.2-1"], "only one version"),
    ],
)
def test_arguments(refused, arguments, message):
    assert message in refused(*arguments)


def test_dsc_saved_on_windows(tree, pack, gdbproof):
    dsc = pack(tree)
    dsc.write_bytes(b"\xef\xbb\xbf" + dsc.read_bytes().rstrip().replace(b"\n", b" \r\n"))
    result = gdbproof("debdiff", dsc)
    assert result.returncode == 0
    assert "lines to gdb 16.3-1" in result.stdout

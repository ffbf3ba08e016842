"""The checks of a package as a package: each must be able to fail."""

import pytest

from gdbproof.deb.checks import check_lifecycle, check_lintian, check_reproducible
from gdbproof.platform import Platform
from gdbproof.support.debfile import read_deb


@pytest.fixture
def lifecycle(workspace, make_deb):
    def run(beside_debians_gdb=True, **package):
        debs = [read_deb(make_deb("gdb-test", **package))]
        checks = check_lifecycle(
            workspace, debs, Platform(cpu="amd64"), beside_debians_gdb=beside_debians_gdb
        )
        return {check.id.removeprefix("package/"): check for check in checks}

    return run


@pytest.mark.engine
def test_a_file_left_behind_fails_the_purge_alone(lifecycle):
    checks = lifecycle(beside_debians_gdb=False, scripts={"postinst": "touch /etc/left-behind"})
    assert [check.status for check in checks.values()] == ["passed", "passed", "failed"]
    assert "/etc/left-behind" in checks["purge"].reason


@pytest.mark.e2e
@pytest.mark.parametrize("fields", [{}, {"Replaces": "gdb"}, {"Conflicts": "gdb"}])
def test_a_clash_with_the_gdb_of_debian_fails_the_install(lifecycle, fields):
    checks = lifecycle(files={"usr/bin/gdb-test": None, "usr/bin/gdb": None}, **fields)
    assert [check.status for check in checks.values()] == ["failed", "skipped", "skipped"]


@pytest.mark.e2e
def test_a_script_that_breaks_on_upgrade_fails_the_upgrade(lifecycle):
    checks = lifecycle(scripts={"preinst": "case $2 in *older) exit 1 ;; esac"})
    assert [check.status for check in checks.values()] == ["passed", "failed", "passed"]


@pytest.mark.e2e
def test_an_error_of_lintian_fails_the_check(workspace, make_deb, make_changes):
    check = check_lintian(workspace, make_changes(make_deb()), Platform(cpu="amd64"))
    assert check.status == "failed"
    assert "required-field" in check.reason


@pytest.mark.engine
def test_an_unmet_dependency_fails_the_install(lifecycle):
    checks = lifecycle(beside_debians_gdb=False, Depends="libc6 (>= 99)")
    assert [check.status for check in checks.values()] == ["failed", "skipped", "skipped"]
    assert "libc6 (>= 99)" in checks["install"].detail


@pytest.mark.e2e
def test_a_file_taken_from_the_archives_other_package_fails_the_upgrade(workspace, make_deb):
    """As when a file moves from gdbserver to another package, with no Breaks and Replaces."""
    emptied = make_deb("gdbserver", {}, **{"Pre-Depends": "gdb-common"})
    debs = [make_deb("gdb-common", {"usr/bin/gdbserver": None}), emptied]
    checks = check_lifecycle(
        workspace, list(map(read_deb, debs)), Platform(cpu="amd64"), beside_debians_gdb=False
    )
    assert [check.status for check in checks] == ["passed", "failed", "passed"]
    assert "from the archive's gdbserver" in checks[1].reason


def test_builds_are_compared_by_all_but_their_records(tmp_path, make_changes):
    def build(name, content):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "a.deb").write_text(content)
        (folder / "a.buildinfo").write_text(f"Build-Path: /build/{name}\nBuild-Date: today\n")
        return make_changes(folder / "a.deb", folder / "a.buildinfo")

    first = build("first", "same")
    assert check_reproducible(first, build("second", "same")).status == "passed"
    differing = check_reproducible(first, build("third", "other"))
    assert (differing.status, differing.reason) == ("failed", "two builds differ in a.deb")

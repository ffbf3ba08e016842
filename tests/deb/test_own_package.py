"""gdbproof's own Debian package, from debian/."""

import json
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from gdbproof import __version__
from gdbproof.cli.commands import COMMANDS
from gdbproof.containers import images
from gdbproof.deb.autopkgtest import Autopkgtest
from gdbproof.deb.builder import Builder, BuildSettings
from gdbproof.deb.checks import check_lintian
from gdbproof.deb.debdiff.change import autopkgtests
from gdbproof.deb.source import read_source_package
from gdbproof.deb.tree import read_tree
from gdbproof.gpu.request import GpuRequest
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.support.debfile import installable, read_changes

CHECKOUT = Path(__file__).parents[2]
# What each shell offers for `gdbproof pack`.
COMPLETE = {
    "bash": """
        . /usr/share/bash-completion/completions/gdbproof
        COMP_WORDS=(gdbproof pack) COMP_CWORD=1
        _gdbproof_completion gdbproof
        echo "${COMPREPLY[@]}"
    """,
    "fish": "complete --do-complete 'gdbproof pack' | cut -f1",
    "zsh": """
        autoload compinit && compinit -D
        _describe() { print -l ${${(P)3}%%:*} }
        words=(gdbproof pack) CURRENT=2
        $_comps[gdbproof]
    """,
}


def test_the_changelog_has_the_version_of_the_code():
    assert read_tree(CHECKOUT).version == __version__


@pytest.fixture(scope="module")
def built(workspace, tmp_path_factory):
    """The checkout's source package, and the .changes file of its build."""
    copy = tmp_path_factory.mktemp("own") / "tree"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    builder = Builder(workspace, Platform(cpu="amd64"), BuildSettings())
    source = builder.source_package(read_tree(copy), {})
    return source, builder.build(source)


@pytest.mark.e2e
def test_it_builds_installs_and_runs_on_the_libraries_of_trixie(workspace, built):
    source, changes = built
    lintian = check_lintian(workspace, changes, Platform(cpu="amd64"))
    assert lintian.status == "passed", lintian.detail
    debs = installable(read_changes(changes))
    tests = Autopkgtest(workspace, Platform(cpu="amd64"), source, read_tree(CHECKOUT).tests_control).check(
        debs, GpuRequest()
    )
    assert [(test.id, test.status) for test in tests] == [
        ("autopkgtest/smoke", "passed"),
        ("autopkgtest/simulator", "passed"),
    ], tests

    (deb,) = (deb.path for deb in debs if deb.package == "gdbproof")
    needs = ["man-db", "fish", "zsh"]
    image = images.derive(
        "packages", images.platform_image(Platform("trixie", cpu="amd64"), Archive()), packages=needs
    )
    tag = images.ensure(
        workspace, images.derive("debs", image, files={"debs/gdbproof.deb": deb}, is_users_image=False)
    )
    with workspace.engine.container(tag) as system:
        manual = system.run(["man", "gdbproof"]).output
        assert all(f"   {command} [OPTIONS]" in manual for command in COMMANDS), manual
        for shell, script in COMPLETE.items():
            assert system.run([shell, "-c", script]).output == "package\n", shell


@pytest.fixture
def source_with_the_stanza(tree, pack):
    """A gdb source package with the debdiff's script, and the stanza that the maintainer's guide gives."""
    guide = (CHECKOUT / "docs/maintainer.md").read_text()
    stanza = textwrap.dedent(re.search(r"^    Test-Command: .*?\n\n", guide, re.M | re.S)[0])
    tests = autopkgtests("gdb", "amd64") | {"control": stanza}
    (tree / "debian/tests").mkdir(exist_ok=True)
    for name, text in tests.items():
        (tree / "debian/tests" / name).write_text(text)
    dsc = pack(tree)
    dsc.write_text(f"{dsc.read_text()}Testsuite: autopkgtest\n")
    return read_source_package(dsc)


@pytest.mark.e2e
@pytest.mark.parametrize(("options", "status"), [([], "passed"), (["--pristine"], "failed")])
def test_the_stanza_stops_a_wave_only_with_the_crash_fix(
    gdbproof, workspace, built, source_with_the_stanza, tree, make_deb, tmp_path, options, status
):
    report = json.loads(gdbproof("build", "gdb-16", "--no-verify", "--json", *options).stdout)
    gdb = make_deb(
        files={"usr/bin/gdb": '#!/bin/sh\nexec /opt/gdb/bin/gdb "$@"\n'},
        in_opt=tmp_path / "out/gdb-16/gdb-16.tar.gz",
        compression="none",
        Depends=", ".join(report["provenance"]["depends"]),
    )
    simulator = [file for file in read_changes(built[1]) if file.name.startswith("gdbproof-simulator_")]
    autopkgtest = Autopkgtest(
        workspace, Platform(cpu="amd64"), source_with_the_stanza, read_tree(tree).tests_control
    )
    (test,) = autopkgtest.check(installable([gdb, *simulator]), GpuRequest())
    assert (test.id, test.status) == ("autopkgtest/amdgpu-simulated", status), test.detail
    assert ("Recursive internal problem" in test.detail) == (status == "failed")

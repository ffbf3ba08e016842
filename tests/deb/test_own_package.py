"""gdbproof's own Debian package, from debian/."""

import shutil
import subprocess
from pathlib import Path

import pytest

from gdbproof import __version__
from gdbproof.cli.commands import COMMANDS
from gdbproof.containers import images
from gdbproof.deb.autopkgtest import Autopkgtest
from gdbproof.deb.builder import Builder
from gdbproof.deb.lintian import check_lintian
from gdbproof.deb.settings import BuildSettings
from gdbproof.deb.tree import read_tree
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.support.changesfile import read_changes
from gdbproof.support.debfile import installable
from gdbproof.testbed.options import VerifyOptions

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


@pytest.mark.e2e
def test_it_builds_installs_and_runs_on_the_libraries_of_trixie(workspace, tmp_path):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, tmp_path / "tree" / name)
    builder = Builder(workspace, Platform(), BuildSettings())
    source = builder.source_package(read_tree(tmp_path / "tree"), {})
    changes = builder.build(source)
    lintian = check_lintian(workspace, changes, Platform())
    assert lintian.status == "passed", lintian.detail
    debs = installable(read_changes(changes))
    tests = Autopkgtest(workspace, Platform(), source, VerifyOptions(no_simulate=True)).check(debs)
    assert [(test.id, test.status) for test in tests] == [
        ("autopkgtest/smoke", "passed"),
        ("autopkgtest/simulator", "passed"),
    ], tests

    (deb,) = (deb.path for deb in debs if deb.package == "gdbproof")
    needs = ["man-db", "fish", "zsh"]
    image = images.derive("packages", images.platform_image(Platform("trixie"), Archive()), packages=needs)
    tag = images.ensure(
        workspace, images.derive("debs", image, files={"debs/gdbproof.deb": deb}, may_remove=False)
    )
    with workspace.engine.container(tag) as system:
        manual = system.run(["man", "gdbproof"]).output
        assert all(f"   {command} [OPTIONS]" in manual for command in COMMANDS), manual
        for shell, script in COMPLETE.items():
            assert system.run([shell, "-c", script]).output == "package\n", shell

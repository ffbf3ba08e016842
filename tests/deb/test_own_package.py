"""gdbproof's own Debian package, from debian/."""

import shutil
import subprocess
from pathlib import Path

import pytest

from gdbproof import __version__
from gdbproof.cli import COMMANDS
from gdbproof.containers import images
from gdbproof.deb.dpkgbuild import BuildSettings, SourceTree, build_packages, builder_image
from gdbproof.deb.lintian import check_lintian
from gdbproof.engine import ContainerOptions
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive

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
    assert SourceTree(CHECKOUT).changelog.version == __version__


@pytest.mark.e2e
def test_it_builds_installs_and_runs_on_the_libraries_of_trixie(workspace, tmp_path):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, tmp_path / "tree" / name)
    tree = SourceTree(tmp_path / "tree")
    changes = build_packages(
        workspace, tree, builder_image(tree, "trixie", Archive()), BuildSettings(), tmp_path
    )
    lintian = check_lintian(workspace, changes, "trixie")
    assert lintian.status == "passed", lintian.detail

    (deb,) = tmp_path.glob("*.deb")
    needs = ["gcc", "g++", "gdb", "libc6-dev", "man-db", "fish", "zsh"]
    image = images.derive("packages", images.platform_image(Platform("trixie"), Archive()), packages=needs)
    tag = images.ensure(workspace, images.derive("debs", image, files={"debs/gdbproof.deb": deb}))
    with workspace.engine.container(tag, ContainerOptions(host_config={"cap_add": ["SYS_PTRACE"]})) as system:
        system.put("/tmp", {"smoke": CHECKOUT / "debian/tests/smoke"})
        smoke = system.run(["/tmp/smoke"])
        assert smoke.ok, smoke.output
        manual = system.run(["man", "gdbproof"]).output
        assert all(f"   {command} [OPTIONS]" in manual for command in COMMANDS), manual
        for shell, script in COMPLETE.items():
            assert system.run([shell, "-c", script]).output == "package\n", shell

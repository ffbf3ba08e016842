"""What the debdiff does to the packaging."""

import subprocess
from pathlib import Path

import pytest
from debian.changelog import Changelog
from debian.deb822 import Deb822, PkgRelation

from gdbproof.deb.debdiff.proposal import recipe_patches
from gdbproof.recipe import load_recipe
from gdbproof.support.outputs import Outputs

pytestmark = pytest.mark.slow

PLAIN = ["--prefix=/usr", "--prefix=/usr --enable-targets=all"]


def configure_options(tree, **variables):
    """Those of gdb and those of gdb-multiarch, as make works them out."""
    variables = {"DEB_HOST_ARCH": "amd64", "DEB_HOST_GNU_TYPE": "x86_64-linux-gnu", **variables}
    settings = [f"{name}={value}" for name, value in variables.items()]
    argv = ["make", "--silent", "--file=debian/rules", "show", *settings]
    return subprocess.run(argv, cwd=tree, check=True, capture_output=True, text=True).stdout.splitlines()


def test_gdb_gets_the_option_and_the_target(tree, patch):
    patch(tree)
    added = "--prefix=/usr --with-amd-dbgapi --enable-targets=amdgcn-amd-amdhsa,x86_64-linux-gnu"
    assert configure_options(tree) == [added, f"{added} --enable-targets=all"]


def test_a_cross_build_has_the_feature(tree, patch):
    patch(tree)
    arm64 = {"DEB_HOST_ARCH": "arm64", "DEB_HOST_GNU_TYPE": "aarch64-linux-gnu"}
    options = configure_options(tree, DEB_BUILD_PROFILES="cross nocheck", **arm64)[0]
    assert options.endswith("--with-amd-dbgapi --enable-targets=amdgcn-amd-amdhsa,aarch64-linux-gnu")


def test_the_rules_take_the_architectures_from_build_depends(tree, patch):
    patch(tree)
    control = tree / "debian/control"
    control.write_text(control.read_text().replace("[amd64 ", "[riscv64 "))
    assert configure_options(tree) == PLAIN
    assert "--with-amd-dbgapi" in configure_options(tree, DEB_HOST_ARCH="riscv64")[0]
    control.write_text(control.read_text().replace(" [riscv64 ", "\n [riscv64 "))
    with pytest.raises(subprocess.CalledProcessError):
        configure_options(tree)


def test_users_and_the_reviewer_are_told_what_they_get(tree, patch):
    signature = " -- Ann <ann@example.org>, Sun,  7 Sep 2025 22:58:02 -0400\n"
    (tree / "debian/README.Debian").write_text(f"About GDB.\n\n{signature}")
    text = patch(tree)["text"]
    readme = (tree / "debian/README.Debian").read_text()
    assert readme.startswith("About GDB.\n\nDebugging on AMD GPUs\n")
    assert readme.endswith(f".\n\n{signature}")
    changelog = (tree / "debian/changelog").read_text()
    assert ("amd-dbgapi-dev" in changelog, "MiB" in changelog) == (True, True)
    assert max(len(line) for line in changelog.splitlines() if line.startswith("  ")) < 80
    assert "\n-" not in text.replace("\n--- ", "")
    assert "Depends: gdb, gdb-multiarch\n" in (tree / "debian/tests/control").read_text()


def test_multiarch_alone_leaves_gdb_as_it_was(tree, patch):
    patch(tree, "--in", "gdb-multiarch")
    assert configure_options(tree) == [PLAIN[0], f"{PLAIN[1]} --with-amd-dbgapi"]
    assert "Depends: gdb-multiarch\n" in (tree / "debian/tests/control").read_text()


@pytest.mark.parametrize("package", ["gdb", "gdb-multiarch"])
def test_other_builds_are_left_alone(tree, patch, package):
    patch(tree, "--in", package)
    assert configure_options(tree, DEB_HOST_ARCH="riscv64") == PLAIN
    assert configure_options(tree, GDB_TARGET="arm64") == PLAIN
    # With all targets, configure would take an installed library unasked.
    opted_out = configure_options(tree, DEB_BUILD_PROFILES="pkg.gdb.no-amdgpu")
    assert opted_out == [PLAIN[0], f"{PLAIN[1]} --without-amd-dbgapi"]


@pytest.mark.parametrize(
    "field",
    [
        "Build-Depends:\n# Tools\n\tbison,\n# Libraries\n\tflex,\n",
        "Build-Depends: bison,\n               flex\n",
        "Build-Depends: bison, flex\n",
        "build-depends: bison, flex,  \n# About the next field\n",
        # As after the first attempt at the bug.
        "Build-Depends: bison, flex, amd-dbgapi-dev\n",
        "Build-Depends: bison,\n flex,\n# For GPUs, amd-dbgapi-dev\n amd-dbgapi-dev (>= 5)\n  [amd64],\n",
    ],
)
def test_build_dependency_in_every_layout(tree, patch, field):
    for name in ("control", "control.in"):
        (tree / "debian" / name).write_text(f"Source: gdb\n{field}Section: devel\n\nPackage: gdb\n")
    patch(tree)
    for name in ("control", "control.in"):
        source = Deb822((tree / "debian" / name).read_text())
        relations = PkgRelation.parse_relations(source["Build-Depends"].strip().rstrip(","))
        assert PkgRelation.str(relations) == (
            "bison, flex, amd-dbgapi-dev (>= 6.2~) [amd64 arm64 ppc64el] <!pkg.gdb.no-amdgpu>"
        )
        assert source["Section"] == "devel"
    assert "--with-amd-dbgapi" in configure_options(tree)[0]


def test_it_is_small_and_only_adds(tree, patch):
    answer = patch(tree)
    lines = [line for line in answer["text"].splitlines() if not line.startswith(("--- ", "+++ "))]
    assert not [line for line in lines if line.startswith("-")]
    assert sum(line.startswith("+") for line in lines) == answer["added_lines"] < 250


def test_control_does_not_look_out_of_date_to_make(tree, patch):
    files = patch(tree)["files"]
    assert files.index("debian/control.in") < files.index("debian/control")


@pytest.mark.parametrize("package", ["gdb", "gdb-multiarch"])
def test_its_own_result_needs_no_change(tree, patch, package):
    patch(tree, "--in", package)
    again = patch(tree, "--in", package)
    assert (again["text"], again["files"], again["source_version"]) == ("", [], "16.3-1.1")


def test_the_changelog_closes_the_bug_and_keeps_a_name_as_text(tree, patch):
    name = 'Ünï "$HOME" {{ name }}'
    patch(tree, env={"DEBFULLNAME": name})
    entry, earlier = Changelog((tree / "debian/changelog").read_text(), strict=True)
    assert (entry.bugs_closed, entry.author) == ([1081225], f"{name} <contributor@example.org>")
    assert str(earlier.version) == "16.3-1"


def test_a_fix_goes_last_in_the_series(tree, patch, fix):
    assert "+  * d/p/mend.patch: Mend the module.\n" in patch(tree)["text"]
    assert (tree / "debian/patches/series").read_text() == "greeting.patch\nmend.patch\n"
    assert (tree / "debian/patches/mend.patch").read_bytes() == fix.content


def test_a_packaging_with_the_feature_gets_the_fix_alone(tree, patch):
    patch(tree)
    (tree / "debian/patches/mend.patch").write_text("An older one, which the series does not list.\n")
    (tree / "debian/patches/series").write_text("greeting.patch")
    assert patch(tree)["files"] == ["debian/changelog", "debian/patches/mend.patch", "debian/patches/series"]


@pytest.mark.parametrize(("line", "warned"), [(b"MENDED", False), (b"OTHERWISE", True)])
def test_a_fix_that_is_there_or_does_not_apply_is_left_out(tree, patch, fix, line, warned):
    (tree / "debian/patches/upstream-1234.diff").write_bytes(fix.content.replace(b"MENDED", line))
    (tree / "debian/patches/series").write_text("upstream-1234.diff -p1\n")
    answer = patch(tree)
    assert "debian/patches" not in answer["text"]
    assert any("do not apply to gdb 16.3-1: mend.patch" in each for each in answer["warnings"]) == warned


@pytest.mark.parametrize(("major", "recipe"), [(16, "gdb-16"), (17, "gdb-17"), (18, "gdb-18")])
def test_the_fixes_are_those_of_the_recipe(major, recipe):
    names = [Path(path).name for path in load_recipe(recipe).patches]
    assert [fix.name for fix in recipe_patches(major)] == names


def test_the_architectures_that_were_not_built_are_named(tree, patch):
    assert "on amd64, arm64, ppc64el, but this run builds nothing" in patch(tree)["warnings"][-1]


def test_existing_autopkgtests_are_kept(tree, patch):
    (tree / "debian/tests").mkdir()
    (tree / "debian/tests/control").write_text("Tests: smoke\nDepends: @")
    patch(tree)
    tests = list(Deb822.iter_paragraphs((tree / "debian/tests/control").read_text(), use_apt_pkg=False))
    assert [test.get("Tests") or test["Features"] for test in tests] == [
        "smoke",
        "amdgpu-support",
        "test-name=amdgpu-kernel",
    ]
    assert tests[1]["Restrictions"] == "superficial"
    assert ["skippable" in test.get("Restrictions", "") for test in tests] == [False, False, True]


def test_an_earlier_proof_stays_only_with_the_same_debdiff(tree, pack, gdbproof, tmp_path):
    command, outputs = ["debdiff", pack(tree), "--out", "results"], Outputs(tmp_path / "results")
    gdbproof(*command)
    proof = [outputs.write(name, "passed") for name in ("summary.txt", "packages/gdb_1.deb")]
    gdbproof(*command)
    assert all(path.exists() for path in proof)
    gdbproof(*command, "--in", "gdb-multiarch")
    assert not any(path.exists() for path in proof)


@pytest.mark.parametrize("options", [[], ["--build"]])
def test_an_edited_debdiff_is_replaced_only_by_force(tree, pack, gdbproof, tmp_path, options):
    command, debdiff = ["debdiff", pack(tree), "--out", "results"], tmp_path / "results/gdb_16.3-1.debdiff"
    gdbproof(*command)
    debdiff.write_text("edited")
    assert (gdbproof(*command, *options).returncode, debdiff.read_text()) == (2, "edited")
    assert not debdiff.with_name("report.json").exists()
    assert gdbproof(*command, "--force").returncode == 0
    assert debdiff.read_text().startswith("diff -Nru")

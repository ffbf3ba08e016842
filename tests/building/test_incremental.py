"""Speed never changes the answer: each input rebuilds what it must, on a real engine."""

import json
import re
import tarfile

import pytest

from gdbproof.build.toolchain import toolchain
from gdbproof.containers import images
from gdbproof.platform import Platform
from gdbproof.recipe import load_dbgapi

pytestmark = pytest.mark.engine


def compiled(toy):
    return set(re.findall(r"CXX +(\S+)\.o", toy.build_log))


def test_a_second_build_compiles_nothing_and_needs_no_engine(toy):
    assert toy.build().returncode == 0
    assert toy.says() == "hello 42"
    provenance = toy.report["provenance"]
    assert provenance["source"]["commit"] == toy.git("rev-parse", "v1")
    assert provenance["dbgapi"]["version"].startswith("0.70")
    assert "libc6" in provenance["depends"]
    assert any(re.fullmatch(r"libc6 \(>= [0-9.]+\)", each) for each in provenance["relations"])
    assert provenance["compiler_fallbacks"] == []
    assert "g++" in provenance["packages"]
    assert provenance["image"]["date"].startswith(images.this_month())
    assert toy.report["verdict"] != "passed"

    again = toy.build("--engine", "unix:///no/such/engine")
    assert again.returncode == 0
    assert "nothing to compile" in again.stderr


def test_patches_rebuild_what_they_touch_and_leave_nothing_behind(toy):
    toy.build()
    statement = toy.patch("gdb/infrun.c", "42", "43", called="it's a $fix é.patch")
    result = toy.build("--patch", statement)
    assert "changed since its last build: patches" in result.stderr
    assert (toy.says(), compiled(toy)) == ("hello 43", {"infrun"})
    assert toy.report["provenance"]["patches"][0]["name"] == statement.name

    # Another patch in its place, on a header that is precompiled, as Windows would save it.
    header = toy.patch("gdb/defs.h", "EXTRA 0", "EXTRA 100")
    header.write_bytes(b"\xef\xbb\xbf" + header.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert toy.build("--patch", header).returncode == 0
    assert (toy.says(), compiled(toy)) == ("hello 142", {"infrun", "main"})

    toy.build()
    assert toy.says() == "hello 42"


def test_a_fallback_to_gcc_is_reported_while_its_object_lasts(toy):
    toy.edit("gdb/infrun.c", "int answer", "#ifdef __clang__\n#error\n#endif\nint answer")
    toy.commit("Only for GCC")
    assert "warning: g++ compiled gdb/infrun.o, as clang++ could not" in toy.build("--ref", "main").stderr
    toy.build("--ref", "main", "--patch", toy.patch("gdb/main.c", "(toy)", "(game)"))
    assert (toy.report["provenance"]["compiler_fallbacks"], compiled(toy)) == (["gdb/infrun.o"], {"main"})
    toy.build()
    assert toy.report["provenance"]["compiler_fallbacks"] == []


def test_a_patched_file_gets_no_help_from_the_precompiled_headers(toy):
    result = toy.build("--patch", toy.patch("gdb/infrun.c", "42", "std::min (42, 43)"))
    assert (result.returncode, "infrun.c:1:" in result.stderr) == (3, True)
    result = toy.build(
        "--patch", toy.patch("gdb/defs.h", "int answer", "extern std::set<int> seen;\nint answer")
    )
    assert (result.returncode, "defs.h:5:" in result.stderr) == (3, True)


def test_the_warnings_of_a_patched_file_are_shown_by_every_build(toy):
    careless = toy.patch("gdb/infrun.c", "42", "42 + (1 << 40)")
    other = toy.patch("gdb/main.c", "(toy)", "(game)", called="other.patch")
    for patches in [careless], [careless], [careless, other]:
        result = toy.build("--patch", *patches)
        assert result.returncode == 0
        assert re.search(r"warning: GCC, in a patched file: gdb/infrun.c:1:\d+: left shift", result.stderr)
    assert "warning" not in toy.build("--patch", other).stderr


def test_options_and_profile_make_a_clean_build(toy):
    toy.build()
    toy.write_recipe('configure = ["--with-greeting=a $b"]')
    assert "changed since its last build: configure options" in toy.build().stderr
    assert toy.says() == "a $b 42"

    assert "profile" in toy.build("--profile", "release").stderr
    assert compiled(toy) == {"infrun", "main"}
    assert toy.report["provenance"]["profile"] == "release"


def test_another_image_makes_a_clean_build(toy):
    toy.build()
    toy.write_recipe('build_depends = ["hello"]')
    assert "changed since its last build: image" in toy.build().stderr
    assert compiled(toy) == {"infrun", "main"}
    assert "hello" in toy.report["provenance"]["packages"]


def test_another_dbgapi_makes_a_clean_build_and_is_carried(toy, workspace):
    images.ensure(
        workspace, toolchain(workspace, Platform("trixie", cpu="amd64"), load_dbgapi("rocdbgapi-6.4.3")).image
    )
    toy.edit("gdb/version.in", "15.1", "14.1")  # No recipe bounds this version, so either library fits.
    toy.commit("Fourteen")
    toy.build("--git", toy.repository)
    assert (
        "last build: amd-dbgapi" in toy.build("--git", toy.repository, "--dbgapi", "rocdbgapi-6.4.3").stderr
    )
    assert compiled(toy) == {"infrun", "main"}
    with tarfile.open(toy.folder / "out/toy/toy.tar.gz") as artifact:
        assert "gdb/lib/librocm-dbgapi.so.0.77.2" in artifact.getnames()


def test_an_incremental_build_has_the_bytes_of_a_clean_one(toy):
    def built(*arguments):
        assert toy.build(*arguments).returncode == 0
        toy.says()
        return (toy.folder / "built").read_bytes()

    wanted = toy.patch("gdb/infrun.c", "42", "44", called="wanted.patch")
    other = built("--patch", toy.patch("gdb/defs.h", "EXTRA 0", "EXTRA 1"))
    incremental = built("--patch", wanted)
    toy.run("clean", "--all")
    assert built("--patch", wanted) == incremental != other


def test_another_version_is_reported_as_what_it_is(toy):
    toy.build()
    toy.edit("gdb/version.in", "15.1", "15.2")
    toy.edit("configure", "greeting-hello", "greeting-howdy")
    toy.commit("Release")
    toy.git("branch", "it's-$é")
    result = toy.build("--git", toy.repository, "--ref", "it's-$é", "--json")
    assert "this source is GDB 15.2, not 15.1" in result.stderr
    assert json.loads(result.stdout)["gdb_version"] == "15.2"
    assert toy.says() == "howdy 42"


def test_a_failed_build_shows_the_error_and_keeps_the_other_objects(toy):
    toy.build()
    result = toy.build("--patch", toy.patch("gdb/infrun.c", "42", "forty_two"))
    assert result.returncode == 3
    assert re.search(r"infrun\.c:1:\d+: error: .forty_two. was not declared", result.stderr)
    assert "out/toy/logs/build.log" in result.stderr
    assert not (toy.folder / "out/toy/toy.tar.gz").exists()
    assert "its last build failed" in toy.run("verify", toy.recipe).stderr

    toy.build("--patch", toy.patch("gdb/infrun.c", "42", "7"))
    assert (toy.says(), compiled(toy)) == ("hello 7", {"infrun"})


def test_a_patch_that_does_not_apply_is_named(toy):
    first = toy.patch("gdb/infrun.c", "42", "1", called="first.patch")
    second = toy.patch("gdb/infrun.c", "42", "2", called="second.patch")
    result = toy.build("--patch", first, "--patch", second)
    assert result.returncode == 2
    assert "second.patch does not apply" in result.stderr


def test_after_a_refused_patch_the_earlier_build_is_not_verified(toy):
    toy.build()
    (toy.folder / "notes.patch").write_text("no diff at all")
    assert toy.build("--patch", "notes.patch").returncode == 2
    result = toy.run("verify", toy.recipe)
    assert (result.returncode, "its last build failed" in result.stderr) == (2, True)


def test_a_recipes_patch_is_applied_unless_pristine_and_must_fit_its_own_source(toy):
    toy.patch("gdb/infrun.c", "42", "43", called="fix.patch")
    toy.write_recipe('patches = ["fix.patch"]')
    toy.build()
    assert toy.says() == "hello 43"
    toy.build("--pristine")
    assert toy.says() == "hello 42"

    (toy.folder / "fix.patch").write_text((toy.folder / "fix.patch").read_text().replace("42", "41"))
    result = toy.build()
    assert (result.returncode, "fix.patch does not apply" in result.stderr) == (2, True)


def test_a_feature_that_configure_dropped_fails_before_the_compile(toy):
    toy.write_recipe('configure = ["--enable-targets=x86_64-linux-gnu"]')
    result = toy.build()
    assert result.returncode == 3
    assert "left out AMD GPU support" in result.stderr
    assert not compiled(toy)


def test_a_suite_whose_dbgapi_is_too_old_is_refused_with_the_cure(toy):
    toy.edit("gdb/version.in", "15.1", "16.3")
    toy.commit("Sixteen")
    result = toy.build("--git", toy.repository)
    assert result.returncode == 2
    assert "GDB 16.3 needs amd-dbgapi 0.75.0 or later, and trixie has 0.70.1" in result.stderr
    assert 'dbgapi.source = "rocdbgapi-6.4.3"' in result.stderr


def test_the_compiler_cache_travels_as_a_file(toy):
    saved = toy.folder / "ci cache/ccache.tar"
    toy.build("--compiler-cache", saved)
    toy.run("clean", "--all")
    assert "restoring the compiler cache" in toy.build("--compiler-cache", saved).stderr
    statistics = toy.run("shell", toy.recipe, "--build", stdin="ccache --print-stats\n")
    assert re.search(r"^direct_cache_hit\t2$", statistics.stdout, re.MULTILINE)


def test_a_users_own_tar_file_is_not_taken_for_a_compiler_cache(toy):
    toy.git("archive", f"--output={toy.folder}/mine.tar", "HEAD")
    before = (toy.folder / "mine.tar").read_bytes()
    assert "it is left as it is" in toy.build("--compiler-cache", "mine.tar").stderr
    assert (toy.folder / "mine.tar").read_bytes() == before

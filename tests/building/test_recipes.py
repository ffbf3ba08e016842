import json

import pytest

from gdbproof.build.toolchain import jobs_within
from gdbproof.cli.commands import run
from gdbproof.recipe import DbgapiRange, load_recipe, recipe_names


def test_list_shows_each_recipe(gdbproof, empty_cache):
    listed = json.loads(gdbproof("list", "--json", env={"GDBPROOF_CACHE": empty_cache.root}).stdout)
    assert [(each["name"], each["version"], each["cached"]) for each in listed["recipes"]] == [
        ("gdb-15", "15.1", None),
        ("gdb-16", "16.3", None),
        ("gdb-17", "17.2", None),
        ("gdb-18", "18.1", None),
        ("gdb-18-symbolic", "18.1", None),
    ]


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_ends_with_its_release_tag(name):
    recipe = load_recipe(name)
    assert recipe.origins[-1].tag == f"gdb-{recipe.version}-release"


@pytest.fixture
def refusal(toy_source, monkeypatch, capsys):
    """Run `gdbproof build` in this process, which is quicker. It must exit 2; returns what it printed."""
    monkeypatch.chdir(toy_source.folder)
    for name, value in toy_source.env.items():
        monkeypatch.setenv(name, str(value))

    def build(*arguments):
        assert run(["build", "--no-verify", *arguments]) == 2
        return capsys.readouterr().err

    return build


def test_an_unknown_recipe_gets_a_suggestion(refusal):
    assert 'did you mean "gdb-16"' in refusal("gdb16")


@pytest.mark.parametrize("order", [("toy.toml", "--patch", "a", "b"), ("--patch", "a", "b", "toy.toml")])
def test_one_patch_option_takes_several_files(toy_source, refusal, order):
    toy_source.patch("gdb/infrun.c", "42", "43", called="a")
    (toy_source.folder / "b").write_text("Dear maintainer")
    assert "b is not a patch" in refusal(*order)


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ('confgure = ["x"]', 'did you mean "configure"'),
        ('[dbgapi]\nsorce = "x"', 'did you mean "source"'),
        ('[dbgapi]\nsource = "rocdbgapi-6.4"', 'did you mean "rocdbgapi-6.4.3"'),
        ('configure = "x"', "`configure`"),
        ('build_depends = ["a; rm -r /"]', "build_depends"),
        ('patches = ["gone.patch"]', "cannot read the patch"),
        ('new_files = ["gone"]', "there are no files in"),
        ('base = "gdb-18"', 'unknown key "version"'),
        ('patches = ["a\\u0000"]', "`patches[0]`"),
        ("configure = [", "not valid TOML"),
        ("# " + "x" * 2**20, "larger than 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_recipe_is_refused(toy_source, refusal, extra, expected):
    toy_source.write_recipe(extra)
    printed = refusal("toy.toml")
    assert expected in printed
    assert printed.count("error:") == 1


def test_a_recipe_adds_to_its_base(tmp_path):
    (tmp_path / "mine.toml").write_text('base = "gdb-16"\npatches = ["my.patch"]\nconfigure = ["--x"]\n')
    base, mine = load_recipe("gdb-16"), load_recipe(str(tmp_path / "mine.toml"))
    assert (mine.name, mine.origins, mine.dbgapi) == ("mine", base.origins, base.dbgapi)
    assert mine.patches == (*base.patches, str(tmp_path / "my.patch"))
    assert mine.configure == (*base.configure, "--x")


def test_an_unknown_base_gets_a_suggestion(toy_source, refusal):
    toy_source.recipe.write_text('base = "gdb16"')
    assert 'did you mean "gdb-16"' in refusal("toy.toml")


def test_a_recipe_saved_on_windows_is_the_same_recipe(toy_source):
    clean = load_recipe(str(toy_source.recipe))
    toy_source.recipe.write_bytes(b"\xef\xbb\xbf" + toy_source.recipe.read_bytes().replace(b"\n", b"\r\n"))
    assert load_recipe(str(toy_source.recipe)) == clean


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--jobs", "0"], "--jobs"),
        (["--from", "gnu"], "has no gnu origin"),
        (["--suite", "trixie; true"], "not the name of a suite"),
        (["--dbgapi", "rocdbgapi-6.4.3"], "GDB 15.1 needs amd-dbgapi older than 0.75.0"),
        (["--patch", "toy.toml"], "is not a patch"),
        (["--tarball", "toy.toml", "--ref", "v1"], "--tarball cannot go with"),
        (["--git", "toy source/gdb"], "not a git repository"),
        (["--git", "toy source", "--ref", "--help"], "has no commit"),
    ],
)
def test_bad_arguments_are_refused_before_an_engine_is_needed(refusal, arguments, expected):
    assert expected in refusal("toy.toml", *arguments)


@pytest.mark.slow
def test_a_dead_engine_is_the_machines_fault(toy_source):
    result = toy_source.build()
    assert result.returncode == 4
    assert "no-engine" in result.stderr
    assert toy_source.report["verdict"] == "failed"


@pytest.mark.parametrize(
    ("gdb", "dbgapi", "fits"),
    [
        ("15.1", "0.70.1", True),
        ("15.2", "0.77.2", False),
        ("16.3", "0.70.1", False),
        ("18.1", "0.77.2", True),
    ],
)
def test_which_gdb_goes_with_which_dbgapi(gdb, dbgapi, fits):
    assert DbgapiRange.known_for(gdb).admits(dbgapi) == fits


@pytest.mark.parametrize(
    ("limits", "jobs"),
    [
        ("cpu.max:max 100000\nmemory.max:max", 16),
        ("cpu.max:250000 100000", 3),
        ("memory.max:4294967296", 4),
        ("memory.max:1000", 1),
        ("cpu/cpu.cfs_quota_us:-1\ncpu/cpu.cfs_period_us:100000", 16),
        ("cpu/cpu.cfs_quota_us:200000\ncpu/cpu.cfs_period_us:100000", 2),
        ("MemAvailable:   6291456 kB", 6),
    ],
)
def test_the_job_count_respects_cores_and_memory(limits, jobs):
    assert jobs_within(f"cores:16\n{limits}\n") == jobs

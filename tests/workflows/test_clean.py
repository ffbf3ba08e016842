import json
import os
import subprocess
import sys

import pytest

from gdbproof.cache import Cache
from gdbproof.errors import BadInput

MAKE_ENTRY = """
import os, signal, sys
from gdbproof.cache import Cache

def fill(folder):
    (folder / "content").write_bytes(bytes(100_000))
    if sys.argv[2] == "die":
        os.kill(os.getpid(), signal.SIGKILL)

print(Cache.default().get("thing", sys.argv[1], {"name": sys.argv[1]}, fill), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def env(tmp_path):
    """With no PATH, cleaning can neither install nor start anything."""
    return {"GDBPROOF_CACHE": str(tmp_path / "cache"), "PATH": ""}


@pytest.fixture
def user(env):
    """A process that makes or uses an entry, and lives until its block ends."""

    def start(name, fate="live"):
        argv = [sys.executable, "-c", MAKE_ENTRY, name, fate]
        process = subprocess.Popen(argv, env=os.environ | env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    return start


@pytest.fixture
def clean(gdbproof, env):
    def run(*arguments, **variables):
        result = gdbproof("clean", "--json", *arguments, env=env | variables)
        assert result.returncode == 0, result.stderr
        return {item["title"]: item["fate"] for item in json.loads(result.stdout)["items"]}

    return run


def test_a_cache_that_was_never_used_is_not_even_made(clean, tmp_path):
    assert clean("--all") == {}
    assert not (tmp_path / "cache").exists()


@pytest.mark.slow
def test_the_least_recently_used_go_first(user, clean):
    for name in ("first", "second", "third", "first"):
        user(name).communicate()
    assert set(clean().values()) == {"stays"}
    small = {"GDBPROOF_CACHE_LIMIT": "250K"}
    assert clean("--dry-run", **small) == {"second": "would be removed", "third": "stays", "first": "stays"}
    assert clean(**small) == {"second": "removed", "third": "stays", "first": "stays"}
    assert clean(**small) == {"third": "stays", "first": "stays"}


@pytest.mark.slow
def test_what_a_live_run_uses_stays(user, clean):
    user("idle").communicate()
    with user("busy"):
        assert clean("--all") == {"idle": "removed", "busy": "in use"}
    assert clean("--all") == {"busy": "removed"}


@pytest.mark.slow
def test_a_killed_write_is_never_trusted_and_is_cleaned(user, clean, tmp_path):
    user("half", "die").communicate()
    assert Cache(tmp_path / "cache").entries() == []
    ((title, fate),) = clean().items()
    assert (title.split()[0], fate) == ("unfinished", "removed")
    assert list(tmp_path.glob("cache/partial/*")) == []


def test_a_users_own_files_in_the_caches_folder_stay(clean, tmp_path):
    own = [
        tmp_path / "cache" / name / "notes"
        for name in (
            "git/gdb",
            "entries/2024/may",
            f"entries/commits/{'ab' * 20}",
            "partial/a-b",
            "podman/libpod",
        )
    ]
    for path in own:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    assert clean("--all") == {}
    assert all(path.exists() for path in own)


@pytest.mark.slow
def test_the_table_shows_sizes(user, gdbproof, env):
    user("thing").communicate()
    lines = gdbproof("clean", "--all", "--dry-run", env=env).stdout.splitlines()
    assert lines[1].split() == ["entry", "98", "KiB", "(1)", "98", "KiB", "(1)", "-"]
    assert lines[2].endswith("would free 98 KiB, leaving 0 B")


@pytest.mark.parametrize(
    ("text", "limit"), [("0", 0), ("1.5k", 1536), ("500 MB", 500 << 20), ("2GiB", 2 << 30)]
)
def test_the_limit_as_people_write_it(text, limit, monkeypatch):
    monkeypatch.setenv("GDBPROOF_CACHE_LIMIT", text)
    assert Cache.default().limit == limit


@pytest.mark.parametrize("text", ["20", "-1G", "infG", "twenty gigabytes"])
def test_a_limit_that_is_no_size_is_refused(text, monkeypatch):
    monkeypatch.setenv("GDBPROOF_CACHE_LIMIT", text)
    with pytest.raises(BadInput, match="GDBPROOF_CACHE_LIMIT"):
        Cache.default()


@pytest.mark.engine
def test_a_build_keeps_the_cache_within_its_limit(toy):
    def found():
        items = json.loads(toy.run("clean", "--dry-run", "--json").stdout)["items"]
        return sorted(
            item["title"] for item in items if item["title"].startswith(("toy", "other", "GDB 15.1 ("))
        )

    other = toy.folder / "other.toml"
    other.write_text(toy.recipe.read_text())
    toy.env["GDBPROOF_CACHE_LIMIT"] = "1K"
    assert toy.build("--keep").returncode == 0
    result = toy.run("build", other, "--no-verify", "--patch", toy.patch("gdb/infrun.c", "42", "43"))
    assert "the cache was over its limit" in result.stderr
    assert found() == ["GDB 15.1 (quick)", "other-quick", "toy-quick"]
    assert toy.build("--patch", toy.patch("gdb/infrun.c", "42", "44")).returncode == 0
    assert found() == ["GDB 15.1 (quick)", "toy-quick"]
    assert toy.says() == "hello 44"


@pytest.mark.engine
def test_an_engine_that_is_not_the_chosen_one_is_only_named(toy):
    assert toy.build().returncode == 0
    result = toy.run("clean", "--all", "--engine", "embedded")
    assert f"gdbproof clean --all --engine {toy.env['GDBPROOF_ENGINE']}" in result.stdout
    assert not (toy.cache / "podman").exists()
    assert "build tree" in toy.run("clean", "--all").stdout
    assert "another engine" not in toy.run("clean", "--all", "--engine", "embedded").stdout


@pytest.mark.engine
def test_the_embedded_engine_does_not_move_into_a_users_folder(toy_source):
    (toy_source.cache / "podman/libpod").mkdir(parents=True)
    result = toy_source.build("--engine", "embedded")
    assert (result.returncode, "podman is not gdbproof's" in result.stderr) == (2, True)
    assert [path.name for path in toy_source.cache.glob("podman/**/*")] == ["libpod"]

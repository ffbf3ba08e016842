import json
import os
import signal
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine
NOX = Path(__file__).parents[2] / "nox"


def stalling_image(server, toy_source):
    """The arguments of a build whose first image waits for the server."""
    server.faults = ["silence"] * 100
    repository = f"deb {server.url} ./"
    return ["--git", toy_source.repository, "--no-verify", "--extra-repository", repository]


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM"])
def test_a_signal_during_the_checks_leaves_nothing(how, site, start, fake_gdb, pause, tmp_path):
    run = start(*fake_gdb(pause.command), env=site.env)
    run.until(pause.processes)
    assert run.stop(how) == 130
    assert pause.is_over()
    site.assert_nothing_is_left()
    assert json.loads((tmp_path / "out/report.json").read_text())["error"]["message"] == "interrupted"


def test_repeated_signals_do_not_cut_the_tidying_short(site, start, fake_gdb, pause):
    run = start(*fake_gdb(pause.command), env=site.env)
    run.until(pause.processes)
    while run.process.poll() is None and "interrupted" not in run.output:
        run.process.send_signal(signal.SIGINT)
        pause.processes()  # A short wait.
    run.wait()
    assert "error: interrupted" in run.output
    site.assert_nothing_is_left()


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM"])
def test_a_signal_to_nox_during_an_image_build_leaves_nothing(how, site, start, server, toy_source, tmp_path):
    arguments = [*stalling_image(server, toy_source), "--out", tmp_path / "out"]
    run = start("-s", "build-gdb-16", "--", *arguments, "--dbgapi", "suite", program=[NOX], env=site.env)
    run.until(lambda: server.stalling)
    assert run.stop(how) != 0
    site.assert_nothing_is_left()
    assert server.stalling == 0
    assert json.loads((tmp_path / "out/report.json").read_text())["exit_code"] == 130


def test_a_signal_during_the_bootstrap_leaves_nothing(start, server, toy_source):
    server.faults = ["silence"] * 100
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        Path(scratch).chmod(0o1777)
        env = toy_source.env | {"TMPDIR": scratch, "GDBPROOF_ENGINE": "embedded"}
        run = start("build", toy_source.recipe, "--no-verify", "--mirror", server.url, env=env)
        run.until(lambda: server.stalling)
        assert list(Path(scratch).glob("mmdebstrap.*"))
        assert run.stop("SIGTERM") == 130
        assert list(Path(scratch).iterdir()) == []
    assert server.stalling == 0
    assert list(toy_source.cache.glob("partial/*")) == []


def test_the_next_run_removes_what_a_killed_one_left(site, start, fake_gdb, good_gdb, pause):
    run = start(*fake_gdb(pause.command), env=site.env)
    run.until(pause.processes)
    run.stop("SIGKILL")
    assert pause.processes()
    assert site.run(*good_gdb).returncode == 0
    assert pause.is_over()
    site.assert_nothing_is_left()


def test_clean_removes_what_a_killed_run_left_and_spares_a_live_one(site, start, fake_gdb, pause):
    living = type(pause)()
    alive = start(*fake_gdb(living.command, "alive"), env=site.env)
    killed = start(*fake_gdb(pause.command), env=site.env)
    alive.until(living.processes)
    killed.until(pause.processes)
    killed.stop("SIGKILL")

    shown = json.loads(site.run("clean", "--dry-run", "--json").stdout)["items"]
    assert [item["fate"] for item in shown if item["title"].startswith("container")] == ["would be removed"]
    assert pause.processes()
    assert site.run("clean").returncode == 0
    assert pause.is_over()
    assert living.processes()
    assert alive.stop("SIGTERM") == 130
    site.assert_nothing_is_left()


def test_a_killed_image_build_is_not_trusted(site, start, server, toy_source):
    arguments = ["build", toy_source.recipe, *stalling_image(server, toy_source)]
    for _ in range(2):
        requests = server.requests
        run = start(*arguments, env=site.env)
        run.until(lambda: server.requests > requests)  # noqa: B023
        run.stop("SIGKILL")
    assert site.run("clean").returncode == 0
    site.assert_nothing_is_left()
    assert server.stalling == 0


def test_an_engine_that_dies_during_the_checks(site, start, fake_gdb, pause, tmp_path):
    run = start(*fake_gdb(pause.command), env=site.env)
    run.until(pause.processes)
    os.kill(*site.service(), signal.SIGKILL)
    assert run.wait() == 4, run.output
    assert "container engine" in json.loads((tmp_path / "out/report.json").read_text())["error"]["message"]
    assert pause.is_over()
    site.assert_nothing_is_left()


def test_an_engine_that_dies_during_an_image_build(site, start, server, toy_source):
    run = start("build", toy_source.recipe, *stalling_image(server, toy_source), env=site.env)
    run.until(lambda: server.stalling)
    os.kill(*site.service(), signal.SIGSEGV)
    assert run.wait() == 4
    assert "does not answer" in run.output
    assert "its log: SIGSEGV" in run.output
    site.assert_nothing_is_left()
    assert server.stalling == 0

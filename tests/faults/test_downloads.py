"""The toy has no engine here, so a run that has got its source ends by saying that."""

import socket

import pytest

from gdbproof.support import download

pytestmark = pytest.mark.slow


def got_the_source(result):
    return "container engine" in result.stderr


def test_a_busy_server_is_tried_again(toy_source, served):
    served.faults = [503, 429]
    assert got_the_source(toy_source.build())


@pytest.mark.parametrize(
    ("faults", "cause", "requests"),
    [
        ([503] * 9, "the server answered 503", 3),
        ([429] * 9, "429", 3),
        ([404], "404", 1),
        (["hang up halfway"], "cut short", 1),
    ],
)
def test_a_failing_server_ends_the_run_with_the_cause(faults, cause, requests, toy_source, served, old_green):
    survivors = old_green(toy_source.folder / "out/toy")
    served.faults = list(faults)
    result = toy_source.build()
    assert (result.returncode, served.requests) == (4, requests)
    assert cause in toy_source.report["error"]["message"]
    assert survivors() == []
    assert list(toy_source.cache.glob("partial/*")) == list(toy_source.cache.glob("entries/*/*")) == []


@pytest.mark.parametrize("fault", ["silence", "stall halfway"])
def test_a_server_that_stalls_is_given_up(fault, server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.5)
    server.content, server.faults = b"x" * 100, [fault]
    with pytest.raises(download.FetchFailed, match="the server was silent"):
        download.download(f"{server.url}/file", tmp_path / "file")


def test_a_server_that_only_drips_is_given_up(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 1)
    server.content, server.faults = b"x" * 10_000, ["drip"]
    with pytest.raises(download.FetchFailed, match="slower than"):
        download.download(f"{server.url}/file", tmp_path / "file")


def test_a_closed_port(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as bound, pytest.raises(download.FetchFailed, match="Connection refused"):
        bound.bind(("127.0.0.1", 0))
        download.download(f"http://127.0.0.1:{bound.getsockname()[1]}/file", tmp_path / "file")


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGHUP", "SIGKILL"])
def test_half_a_download_is_not_trusted(how, toy_source, served, start):
    served.faults = ["stall halfway"]
    run = start("build", toy_source.recipe, "--no-verify", env=toy_source.env)
    run.until(lambda: served.stalling and list(toy_source.cache.glob("partial/*/*/source.tar")))
    assert run.stop(how) == (-9 if how == "SIGKILL" else 130)
    assert list(toy_source.cache.glob("entries/*/*")) == []
    assert got_the_source(toy_source.build())
    assert served.requests == 2
    assert list(toy_source.cache.glob("partial/*")) == []


def test_a_disk_that_fills_during_a_download(toy_source, served, small_disk):
    with small_disk(toy_source.cache, "16k"):
        result = toy_source.build()
        assert list(toy_source.cache.glob("partial/*")) == []
    assert result.returncode == 4
    assert "the disk is full" in result.stderr


def test_a_corrupt_git_copy_is_made_again(toy_source):
    toy_source.write_recipe(origins=[{"kind": "git", "url": toy_source.repository.as_uri(), "tag": "v1"}])
    assert got_the_source(toy_source.build())
    for path in [*toy_source.cache.glob("git/*/objects/*/*"), *toy_source.cache.glob("entries/source/*/*")]:
        path.unlink()
        path.write_text("rot")
    result = toy_source.build()
    assert got_the_source(result), result.stderr

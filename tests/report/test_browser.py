"""The pages, as Debian's Chromium shows them."""

import itertools
import json
import os
import socket
import subprocess

import pytest

from gdbproof.results import Check, Finding
from gdbproof.support import localtools

pytestmark = pytest.mark.slow

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
MARKUP = "<img src=x onerror=\"document.title='broken'\"></pre> é $x &amp;"


class Tab:
    """Speaks the DevTools protocol: JSON messages that end in a zero byte."""

    def __init__(self, channel):
        self.channel, self.unread, self.events = channel, b"", []
        self.ids, self.session = itertools.count(1), {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Network.enable")

    def receive(self):
        while b"\0" not in self.unread:
            chunk = self.channel.recv(1 << 16)
            assert chunk, "Chromium ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.channel.sendall(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != message["id"]:
            pass
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, url, width=1100):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"]["value"]

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).innerText")

    def link(self, selector):
        return self.value(f"document.querySelector({selector!r}).href")

    def is_green(self):
        colour = "getComputedStyle(document.querySelector('#verdict')).color"
        red, green, _ = self.value(colour + r".match(/\d+/g).map(Number)")
        return green > red


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    localtools.require({"chromium": "chromium"}, "to test the report's page")
    folder = tmp_path_factory.mktemp("chromium")
    argv = ["chromium", *FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    ours, theirs = socket.socketpair()
    ours.settimeout(120)
    # Chromium listens on descriptor 3 and answers on 4, and ends when they close.
    with subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", *argv], stdin=theirs), ours:
        theirs.close()
        yield Tab(ours)


@pytest.fixture
def failed_run(make_run):
    failure = Check(
        id="host/step",
        level="host",
        status="failed",
        reason=f"`next` differs {MARKUP}",
        detail=f" (gdb) next\n-{MARKUP}\n+{'long' * 200}",
        transcript="a #1 é.txt",
        findings=(Finding(cause="no-debug-info", effect="fatal", line="l", remedy="compile with -g"),),
    )
    folder = make_run("a #run?", failure, "binary/a passed", provenance={"source": {"sha256": "0f" * 32}})
    (folder / failure.transcript).write_text("the session")
    return folder


def test_a_failure_shows_its_cause_diff_and_provenance_as_text(tab, failed_run):
    page = (failed_run / "report.html").as_uri()
    tab.open(page)
    assert (tab.text("#verdict"), tab.is_green()) == ("FAILED", False)
    assert tab.text("h1").endswith(f": `next` differs {MARKUP}")
    assert tab.text("pre").splitlines()[:2] == [" (gdb) next", f"-{MARKUP}"]
    assert "compile with -g" in tab.text("#failures")
    assert "0f" * 32 in tab.text("#provenance")
    assert tab.value("document.images.length + document.scripts.length") == 0
    assert [sent["request"]["url"] for sent in tab.seen("Network.requestWillBeSent")] == [page]
    tab.open(tab.link("#failures a"))
    assert tab.text("body") == "the session"


def test_the_page_fits_a_phone(tab, failed_run):
    tab.open((failed_run / "report.html").as_uri(), width=360)
    assert tab.value("document.documentElement.scrollWidth") <= 360


def test_a_pass_is_green_and_says_what_it_did_not_show(tab, make_run):
    run = make_run("run", "binary/a passed", "host/a passed", "gpu/a skipped no /dev/kfd")
    tab.open((run / "report.html").as_uri())
    assert (tab.text("#verdict"), tab.is_green()) == ("PASSED", True)
    assert "real GPU" not in tab.text("#shown")
    assert "nothing ran on one" in tab.text("#not-shown")
    assert "no /dev/kfd" in tab.text("#not-shown")


def test_a_run_of_skips_is_not_green(tab, make_run):
    tab.open((make_run("run", "gpu/a skipped") / "report.html").as_uri())
    assert (tab.text("#verdict"), tab.is_green()) == ("INCOMPLETE", False)


def test_the_matrix_marks_what_is_missing_and_leads_to_each_run(tab, gdbproof, failed_run, tmp_path):
    gdbproof("report", failed_run, "--expect", "gdb-16@gfx90a")
    tab.open((tmp_path / "out/report/matrix.html").as_uri())
    assert tab.text("#matrix").split()[:6] == ["gfx90a", "no", "GPU", "gdb-16", "missing", "failed"]
    assert MARKUP in tab.text("h1")
    tab.open(tab.link("#matrix a"))
    assert tab.value("document.title") == "gdb-16: failed · gdbproof"

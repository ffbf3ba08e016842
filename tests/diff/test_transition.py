"""`diff --pin-packages`: what is taken from the other suite, and whether GDB needs a rebuild."""

import json
from dataclasses import replace

import pytest
from debian.deb822 import Deb822

from gdbproof.deb.suite import source_of
from gdbproof.deb.transition import Pins, Transition, with_what_they_need
from gdbproof.diff.differences import Measured, compare
from gdbproof.diff.facts import Facts
from gdbproof.errors import BadInput
from gdbproof.platform import Platform


class Index:
    """A suite's binary packages, each as "name version source depends"."""

    def __init__(self, suite, *packages):
        self.platform = Platform(suite, cpu="amd64")
        fields = ("Package", "Version", "Source", "Depends")
        self.packages = [Deb822(dict(zip(fields, each.split(" ", 3), strict=False))) for each in packages]

    def records(self, *query):
        return [each for each in self.packages if each["Package"] == query[-1]]

    def binary_version(self, name):
        return next((each["Version"] for each in self.records(name)), None)

    def binaries_of(self, source):
        return [each for each in self.packages if source_of(each) == source]


SID = Index("sid", "libdbg 6 dbgapi", "libcomgr 6 llvm", "libc6 2.43 glibc", "info 6 info")
EXPERIMENTAL = Index(
    "experimental",
    "libdbg 7 dbgapi libcomgr (>= 7), libc6 (>= 2.34), absent",
    "libcomgr 7 llvm",
    "libcomgr-dev 7 llvm libcomgr (= 7), libnew | info (>= 7)",
    "libnew 1 new",
    "libc6 2.44 glibc",
    "info 6 info",
)


def test_only_what_the_sources_need_comes_with_them():
    taken = [each["Package"] for each in with_what_they_need(SID, EXPERIMENTAL, ["dbgapi"])]
    assert taken == ["libdbg", "libcomgr", "libcomgr-dev", "libnew"]


@pytest.mark.parametrize(("source", "problem"), [("libdbg", "no binary package"), ("info", "nothing newer")])
def test_a_source_that_would_change_nothing_is_refused(source, problem):
    with pytest.raises(BadInput, match=problem):
        with_what_they_need(SID, EXPERIMENTAL, [source])


@pytest.mark.parametrize("text", ["experimental", "=src:a1", "experimental=", "../x=a1", "sid=a1,$(b)"])
def test_a_bad_pin_is_refused(text):
    with pytest.raises(BadInput):
        Pins.parse(text)


@pytest.mark.parametrize(
    ("dropped", "change", "reasons"),
    [
        (["libhip6"], {}, []),
        (["libdbg0"], {}, ["it depends on libdbg0, which is no longer built"]),
        ([], {"link_errors": ["undefined symbol: attach"]}, ["undefined symbol: attach"]),
        ([], {"commands": None}, ["it no longer starts"]),
    ],
)
def test_when_gdb_needs_a_rebuild(dropped, change, reasons):
    facts = Facts([], [], ["run"], [], ["libdbg0 (>= 6)"], None, None)
    before, after = (Measured("gdb", each, None, []) for each in (facts, replace(facts, **change)))
    transition = Transition("experimental", {}, dropped)
    assert compare(before, after, transition, lost_hardware=False).needs_rebuild == reasons


@pytest.mark.e2e
def test_rocm_of_experimental_in_sid(gdbproof):
    archive = ("--allow-expired", "--json")
    built = gdbproof("build", "gdb-18", "--suite", "sid", "--dbgapi", "suite", "--no-verify", *archive)
    assert built.returncode == 0, built.stderr
    pins = ("--pin-packages", "experimental=src:rocdbgapi")
    result = gdbproof("diff", "out/gdb-18/gdb-18.tar.gz", *pins, "-k", "binary or sample", *archive)
    assert result.returncode == 0, result.stderr
    document = json.loads(result.stdout)
    assert "glibc" not in document["transition"]["sources"]
    (gdb,) = document["gdbs"]
    assert gdb["dbgapi_before"]["loaded"] != gdb["dbgapi_after"]["loaded"]
    assert gdb["dbgapi_before"]["loaded"].startswith(gdb["dbgapi_after"]["built_against"])

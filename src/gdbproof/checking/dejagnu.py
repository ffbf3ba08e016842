"""Running GDB's own tests against an installed GDB, and reading their results."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdbproof.checking.dejagnu_tests import Testsuite
from gdbproof.checking.session import DejagnuRun
from gdbproof.errors import NotReady
from gdbproof.gpu.provider import GpuSetup
from gdbproof.support import progress
from gdbproof.support.files import DATA
from gdbproof.support.machine import Machine
from gdbproof.support.outputs import Outputs
from gdbproof.support.secrets import mask
from gdbproof.testbed.targets import InstalledGdb

FAILURES = ("FAIL", "UNRESOLVED", "ERROR")
SUPPORT = DATA / "checks" / "dejagnu"
_LEAD_UP = 8
_SOURCE = "gdb-source"
# Each kind of result, with its line in DejaGnu's summary.
_TOTALS = {
    "PASS": "expected passes\t\t",
    "FAIL": "unexpected failures\t",
    "XPASS": "unexpected successes\t",
    "XFAIL": "expected failures\t\t",
    "KPASS": "unknown successes\t\t",
    "KFAIL": "known failures\t\t",
    "UNRESOLVED": "unresolved testcases\t",
    "UNTESTED": "untested testcases\t\t",
    "UNSUPPORTED": "unsupported tests\t\t",
}
_RESULT = re.compile(rf"^({'|'.join(_TOTALS)}|ERROR): (?:gdb\.\S+\.exp: )?(.*)", re.MULTILINE)
# In gdb.log, a result starts where GDB's output ended, such as after a prompt.
_BEFORE_RESULT = re.compile(r"^.*?\b(?=(?:FAIL|UNRESOLVED): gdb\.)")
_SUMMARY = "\t\t=== gdb Summary ===\n"


def install(testsuite: Testsuite, machine: Machine, folder: str) -> None:
    if not machine.run(["runtest", "--version"]).ok:
        raise NotReady(
            "--dejagnu needs DejaGnu, and this testbed has no runtest",
            hint="install the package dejagnu there, or leave out --testbed",
        )
    source = f"{folder}/{_SOURCE}"
    with progress.step("unpacking GDB's tests"):
        machine.put(source, {"tests.tar.gz": testsuite.tarball, "support": SUPPORT})
        script = "tar -xzf tests.tar.gz --no-same-owner && chmod +x support/bin/*"
        unpacked = machine.run(["sh", "-c", script], cwd=source)
    if not unpacked.ok:
        raise NotReady(
            f"cannot unpack GDB's tests: {unpacked.output.strip()}", hint="check the testbed's disk"
        )


def environment(installed_gdb: InstalledGdb, folder: str, gpu: GpuSetup) -> dict[str, str]:
    """For the files in checks/dejagnu/. Without it, the tests compile for every GPU of the machine."""
    targets = {"HCC_AMDGPU_TARGET": ",".join(gpu.architectures)} if gpu.devices else {}
    return {"GDB_SOURCE": f"{folder}/{_SOURCE}", "GDB_UNDER_TEST": installed_gdb.path, **targets}


@dataclass(frozen=True)
class Results:
    lines: list[tuple[str, str]]
    """Each result's kind and text."""

    @classmethod
    def read(cls, summary: str) -> "Results":
        return cls(_RESULT.findall(summary))

    def of(self, *kinds: str) -> list[str]:
        return [f"{kind}: {text}" for kind, text in self.lines if kind in kinds]

    @property
    def counts(self) -> Counter[str]:
        return Counter(kind for kind, _ in self.lines)

    @property
    def tally(self) -> str:
        return ", ".join(f"{count} {kind}" for kind, count in self.counts.items())

    @property
    def by_name(self) -> dict[str, str]:
        """Each result's kind, under a name that is the same in every run. Of repeats, a failure wins."""
        found: dict[str, str] = {}
        for kind, text in self.lines:
            # By GDB's convention, text in parentheses at the end is no part of a test's name.
            name = re.sub(r"(?<![\w.])/[\w.+-]+(/[\w.+-]+)*/", "", re.sub(r" \([^()]*\)$", "", text))
            if found.get(name) not in FAILURES:
                found[name] = kind
        return found


def failures_in_context(failures: Sequence[str], log: Path) -> list[str]:
    """Each failure, followed by the lines of gdb.log that led up to it."""
    before: deque[str] = deque(maxlen=_LEAD_UP)
    lead_ups = defaultdict(list)
    with log.open(encoding="utf-8", errors="backslashreplace") as lines:
        for line in lines:
            for failure in Results.read(_BEFORE_RESULT.sub("", line)).of(*FAILURES):
                lead_ups[failure].append("".join(before))
            before.append(line)
    return [f"{each}\n{lead_ups[each].pop(0) if lead_ups[each] else ''}" for each in failures]


def write_combined_files(runs: Sequence[DejagnuRun], outputs: Outputs) -> None:
    """Write each GDB's gdb.sum and gdb.log, as one run of runtest over all the tests would."""
    for label in dict.fromkeys(run.label for run in runs):
        own = [run for run in runs if run.label == label]
        outputs.write(str(Path(label, "gdb.sum")), _combined_summary([run.summary for run in own]))
        with outputs.open_log(str(Path(label, "gdb.log"))) as combined:
            for run in own:
                combined.write(mask(Path(run.log).read_text(encoding="utf-8", errors="backslashreplace")))


def _combined_summary(summaries: Sequence[str]) -> str:
    head, bodies = "", []
    for summary in summaries:
        first = re.search(r"^Running \S+\.exp \.\.\.$", summary, re.MULTILINE)
        start = first.start() if first else 0
        head = head or summary[:start]
        bodies.append(summary[start:].partition(_SUMMARY)[0].rstrip("\n") + "\n")
    counts = Results.read("".join(bodies)).counts
    totals = "".join(f"# of {words}{counts[kind]}\n" for kind, words in _TOTALS.items() if counts[kind])
    return f"{head}{''.join(bodies)}\n{_SUMMARY}\n{totals}"

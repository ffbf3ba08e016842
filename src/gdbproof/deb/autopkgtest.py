"""Running a source package's tests with autopkgtest, on the run's GPU and with only what each declares."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from debian.deb822 import Deb822

from gdbproof.containers import images
from gdbproof.deb.checks import with_dependencies
from gdbproof.deb.source import SourcePackage
from gdbproof.engine import ContainerOptions
from gdbproof.gpu import simulator
from gdbproof.gpu.claim import claim_gpus
from gdbproof.gpu.provider import GpuSetup
from gdbproof.gpu.request import GpuRequest
from gdbproof.platform import Platform
from gdbproof.results import Check, Status
from gdbproof.support.debfile import Deb, outside_dependencies
from gdbproof.support.machine import Machine
from gdbproof.testbed.provision import tools_image
from gdbproof.workspace import Workspace

AUTOPKGTEST_SECONDS = 3 * 3600
DETAIL_LINES = 30
NO_GPU_TEST = "amdgpu-support"
"""The debdiff's test that needs no GPU."""
_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped", "FLAKY": "known-limit"}
_RESULT = re.compile(rf"^(\S+) +(({'|'.join(_STATUSES)})\b.*)", re.MULTILINE)
# Any other exit code means that the tests were not all run.
_FINISHED = (0, 2, 4, 6, 8, 12, 14)
_FOLDER = "/tmp/tests"
_GPU_FOLDER = "/tmp/gpu"


@dataclass(frozen=True)
class _Result:
    test: str
    status: Status
    summary: str
    """autopkgtest's own words, such as "FAIL non-zero exit status 1"."""
    output: str = ""

    @property
    def reason(self) -> str:
        """The test's own last line says more than the summary, if it has given one."""
        lines = self.output.strip().splitlines()
        if lines and lines[-1].startswith(("FAIL: ", "SKIP: ")):
            return lines[-1].partition(": ")[2]
        if self.status == "skipped" and lines:
            return f"{self.summary}: {lines[0]}"
        return "" if self.summary == "PASS" else self.summary


@dataclass(frozen=True)
class _Gpu:
    """What gives a container the run's GPU."""

    options: ContainerOptions = field(default_factory=ContainerOptions)
    setup: GpuSetup = field(default_factory=GpuSetup)
    files: Path | None = None
    """A tarball of _GPU_FOLDER."""


@dataclass(frozen=True)
class Autopkgtest:
    workspace: Workspace
    platform: Platform
    source: SourcePackage
    control: str
    """The text of debian/tests/control."""
    build_profiles: Sequence[str] = ()

    def check(self, debs: Sequence[Deb], request: GpuRequest) -> list[Check]:
        """One check for each test."""
        if "autopkgtest" not in self.source.fields.get("Testsuite", ""):
            return [_check(_Result("tests", "skipped", "the source package has no debian/tests/control"))]
        checks = []
        with self._claim(request) as gpu:
            remark = f"GPU: {gpu.setup}" if gpu.setup.devices else ""
            for number, stanzas in enumerate(_by_dependencies(self.control) or [[]], 1):
                log_name = "autopkgtest" if number == 1 else f"autopkgtest-{number}"
                checks += [_check(each, remark) for each in self._run(stanzas, debs, gpu, log_name)]
        return checks

    def check_unpatched(self) -> Check:
        """A test that the suite's own GDB passes would prove nothing."""
        theirs = f"{self.platform.suite}'s own package"
        stanzas = [each for each in _stanzas(self.control) if each.get("Tests") == NO_GPU_TEST]
        result = self._run(stanzas, [], _Gpu(), "autopkgtest-unpatched")[-1]
        status: Status = "error"
        reason = result.reason
        if result.status == "passed":
            status, reason = "failed", f"{theirs} passes {NO_GPU_TEST} without the change"
        elif result.status == "failed" and "exit status" in result.summary:
            status, reason = "passed", f"{theirs}: {result.summary}"
        check_id = f"autopkgtest/{NO_GPU_TEST}-fails-unpatched"
        return Check(id=check_id, level="package", status=status, reason=reason, detail=result.output)

    @contextmanager
    def _claim(self, request: GpuRequest) -> Iterator[_Gpu]:
        """The GPU is set up in the tools image, since the simulator needs compilers that a test may lack."""
        workspace = self.workspace
        tag = images.ensure(workspace, tools_image(workspace, self.platform))
        with claim_gpus(workspace, request, tag) as gpu, tempfile.TemporaryDirectory() as scratch:
            # autopkgtest installs packages, for which root needs its usual capabilities.
            host_config = {key: value for key, value in gpu.host_config.items() if key != "cap_drop"}
            options, files = ContainerOptions(env=gpu.env, host_config=host_config), Path(scratch, "gpu.tar")
            with workspace.engine.container(tag, options) as tools:
                tools.run(["mkdir", _GPU_FOLDER])
                setup = gpu.set_up(tools, _GPU_FOLDER, workspace.cache)
                tools.run(["tar", "--create", "--file=/tmp/gpu.tar", _GPU_FOLDER])
                tools.get("/tmp/gpu.tar", files)
            yield _Gpu(options, setup, files)

    def _image(self, stanzas: Sequence[Deb822], debs: Sequence[Deb]) -> str:
        """What the tests declare is installed in a layer, so that it is not downloaded on every run."""
        base = images.platform_image(self.platform, self.workspace.archive)
        image = images.derive("packages", base, packages=["autopkgtest", "dpkg-dev"])
        # autopkgtest itself expands @ and @builddeps@.
        declared = re.sub(r"@\w*@?", "", stanzas[0].get("Depends", "")) if stanzas else ""
        needed = outside_dependencies(debs, also=declared)
        return with_dependencies(self.workspace, self.platform, image, needed)

    def _run(self, stanzas: Sequence[Deb822], debs: Sequence[Deb], gpu: _Gpu, log_name: str) -> list[_Result]:
        """Run these tests in a fresh container; with none named, those that autopkgtest finds itself."""
        control = "\n".join(each.dump() for each in stanzas)
        argv = ["autopkgtest", "--no-built-binaries", "--output-dir=results"]
        argv += [f"--env=DEB_BUILD_PROFILES={' '.join(self.build_profiles)}"]
        argv += ["--override-control=control"] if stanzas else []
        argv += [*(f"./{deb.file_name}" for deb in debs), f"./{self.source.dsc_name}", "--", "null"]
        wrapper = () if simulator.PROGRAM in control else gpu.setup.wrapper  # Simulators do not nest.
        title = "running autopkgtest" + ("" if debs else " on the archive's packages")
        with (
            images.apt_container(self.workspace, self._image(stanzas, debs), gpu.options) as container,
            self.workspace.step(title, log_name) as log,
        ):
            packages = {deb.file_name: deb.path for deb in debs}
            container.put(_FOLDER, {**self.source.files, **packages, "control": control.encode()})
            if gpu.files:
                container.put("/tmp", {"gpu.tar": gpu.files})
                container.run(["tar", "--extract", "--file=/tmp/gpu.tar", "--directory=/"])
            ran = container.run([*wrapper, *argv], cwd=_FOLDER, timeout=AUTOPKGTEST_SECONDS, watch=log.write)
            if "E: Failed to fetch" in ran.output:
                return [_Result("tests", "error", f"apt could not fetch what the tests need; see {log.path}")]
            return _results(container, ran.exit_code, log.path)


def _stanzas(control: str) -> list[Deb822]:
    """Each command gets the name that autopkgtest would give it in the whole file."""
    stanzas = list(Deb822.iter_paragraphs(control.splitlines(), use_apt_pkg=False))
    unnamed = (
        each for each in stanzas if "Test-Command" in each and "test-name=" not in each.get("Features", "")
    )
    for number, stanza in enumerate(unnamed, 1):
        stanza["Features"] = f"{stanza.get('Features', '')} test-name=command{number}".strip()
    return stanzas


def _by_dependencies(control: str) -> list[list[Deb822]]:
    """Only tests that declare the same dependencies share a container."""
    groups: dict[str, list[Deb822]] = {}
    for stanza in _stanzas(control):
        groups.setdefault(stanza.get("Depends", "@"), []).append(stanza)
    return list(groups.values())


def _check(result: _Result, remark: str = "") -> Check:
    return Check(
        id=f"autopkgtest/{result.test}",
        level="package",
        status=result.status,
        reason=result.reason or remark,
        detail=result.output if result.status != "passed" else "",
    )


def _results(machine: Machine, exit_code: int, log: Path) -> list[_Result]:
    def read(*names: str, lines: int = DETAIL_LINES) -> str:
        script = f'tail --quiet --lines={lines} -- "$@" 2>/dev/null'
        return machine.run(
            ["sh", "-c", script, "sh", *(f"{_FOLDER}/results/{name}" for name in names)]
        ).output

    summary = read("summary", lines=10_000)
    results = [
        _Result(test.replace("*", "tests"), _STATUSES[word], words, read(f"{test}-stderr", f"{test}-stdout"))
        for test, words, word in _RESULT.findall(summary)
    ]
    bad_package = re.search(r"^erroneous package: (.*)", summary, re.MULTILINE)
    if bad_package and all(result.status != "failed" for result in results):
        results.append(_Result("tests", "failed", f"autopkgtest cannot run them: {bad_package[1]}", summary))
    elif exit_code not in _FINISHED or not results:
        results.append(_Result("tests", "error", f"autopkgtest did not finish; see {log}", summary))
    return results

"""Running a source package's tests with autopkgtest, whose testbed is a throw-away container."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdbproof.containers import images
from gdbproof.deb.checks import with_dependencies
from gdbproof.deb.source import SourcePackage
from gdbproof.engine import ContainerOptions
from gdbproof.gpu.claim import claim_gpus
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
class Autopkgtest:
    workspace: Workspace
    platform: Platform
    source: SourcePackage
    gpu: GpuRequest

    def check(self, debs: Sequence[Deb]) -> list[Check]:
        """One check for each test in debian/tests/control."""
        if "autopkgtest" not in self.source.fields.get("Testsuite", ""):
            results = [_Result("tests", "skipped", "the source package has no debian/tests/control")]
        else:
            results = self._run(debs, [], "the new packages", "autopkgtest")
        return [
            Check(
                id=f"autopkgtest/{result.test}",
                level="package",
                status=result.status,
                reason=result.reason,
                detail=result.output if result.status != "passed" else "",
            )
            for result in results
        ]

    def check_unpatched(self) -> Check:
        """A test that the suite's own GDB passes would prove nothing."""
        theirs = f"{self.platform.suite}'s own package"
        result = self._run([], [f"--test-name={NO_GPU_TEST}"], theirs, "autopkgtest-unpatched")[-1]
        status: Status = "error"
        reason = result.reason
        if result.status == "passed":
            status, reason = "failed", f"{theirs} passes {NO_GPU_TEST} without the change"
        elif result.status == "failed" and "exit status" in result.summary:
            status, reason = "passed", f"{theirs}: {result.summary}"
        check_id = f"autopkgtest/{NO_GPU_TEST}-fails-unpatched"
        return Check(id=check_id, level="package", status=status, reason=reason, detail=result.output)

    def _run(self, debs: Sequence[Deb], options: Sequence[str], what: str, log_name: str) -> list[_Result]:
        workspace = self.workspace
        # The tools image already has hipcc, which would otherwise be downloaded on every run.
        image = images.derive(
            "packages", tools_image(workspace, self.platform), packages=["autopkgtest", "dpkg-dev"]
        )
        tag = with_dependencies(workspace, self.platform, image, outside_dependencies(debs))
        argv = ["autopkgtest", "--no-built-binaries", "--output-dir=results", *options]
        argv += [
            "--setup-commands=apt-get update",
            *(f"./{deb.file_name}" for deb in debs),
            f"./{self.source.dsc_name}",
        ]
        with claim_gpus(workspace, self.gpu, tag) as gpu:
            # autopkgtest installs packages, for which root needs its usual capabilities.
            host_config = {key: value for key, value in gpu.host_config.items() if key != "cap_drop"}
            settings = ContainerOptions(env=gpu.env, host_config=host_config)
            with (
                images.apt_container(workspace, tag, settings) as container,
                workspace.step(f"running autopkgtest on {what}", log_name) as log,
            ):
                container.put(_FOLDER, {**self.source.files, **{deb.file_name: deb.path for deb in debs}})
                ran = container.run(
                    [*argv, "--", "null"], cwd=_FOLDER, timeout=AUTOPKGTEST_SECONDS, watch=log.write
                )
                if "E: Failed to fetch" in ran.output:
                    return [
                        _Result("tests", "error", f"apt could not fetch what the tests need; see {log.path}")
                    ]
                return _results(container, ran.exit_code, log.path)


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

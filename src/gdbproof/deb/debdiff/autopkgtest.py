"""Running the debdiff's tests with the real autopkgtest, whose testbed is a throw-away container."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdbproof.containers import images
from gdbproof.deb.debdiff.change import GPU_TEST, NO_GPU_TEST
from gdbproof.engine import ContainerOptions
from gdbproof.gpu.claim import claim_gpus
from gdbproof.platform import Platform
from gdbproof.results import Check, Level, Status
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.provision import tools_image
from gdbproof.workspace import Workspace

AUTOPKGTEST_SECONDS = 3600
DETAIL_LINES = 30
_LEVELS: dict[str, Level] = {NO_GPU_TEST: "binary", GPU_TEST: "gpu"}
_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_FOLDER = "/tmp/tests"


@dataclass(frozen=True)
class TestResult:
    status: Status
    summary: str
    """autopkgtest's own words, such as "FAIL non-zero exit status 1"."""
    output: str


@dataclass(frozen=True)
class Autopkgtest:
    workspace: Workspace
    suite: str
    tree: Path
    options: VerifyOptions

    def check_patched(self, debs: Sequence[Path]) -> list[Check]:
        outcomes = self._run(list(_LEVELS), debs, "patched")
        return [
            Check(
                id=f"autopkgtest/{test}",
                level=_LEVELS[test],
                status=outcome.status,
                reason="" if outcome.status == "passed" else _reason(outcome),
                detail=outcome.output if outcome.status in ("failed", "error") else "",
            )
            for test, outcome in outcomes.items()
        ]

    def check_unpatched(self) -> Check:
        """A test that the suite's own GDB passes would prove nothing."""
        outcome = self._run([NO_GPU_TEST], [], "unpatched")[NO_GPU_TEST]
        status: Status = "error"
        reason = _reason(outcome)
        if outcome.status == "passed":
            status, reason = "failed", f"{self.suite}'s own package passes {NO_GPU_TEST} without the change"
        elif outcome.status == "failed" and "exit status" in outcome.summary:
            status, reason = "passed", f"{self.suite}'s own package: {outcome.summary}"
        check_id = f"autopkgtest/{NO_GPU_TEST}-fails-unpatched"
        return Check(id=check_id, level="binary", status=status, reason=reason, detail=outcome.output)

    def _run(self, tests: Sequence[str], debs: Sequence[Path], which: str) -> dict[str, TestResult]:
        workspace = self.workspace
        # The tools image already has hipcc, which would otherwise be downloaded on every run.
        tools = tools_image(workspace, Platform(self.suite))
        tag = images.ensure(workspace, images.derive("packages", tools, packages=["autopkgtest"]))
        argv = [
            "autopkgtest",
            "--no-built-binaries",
            "--output-dir=results",
            "--setup-commands=apt-get update",
        ]
        argv += [*(f"--test-name={test}" for test in tests), *(f"./{deb.name}" for deb in debs)]
        with claim_gpus(workspace, self.options, tag) as access:
            # autopkgtest installs packages, for which root needs its usual capabilities.
            host_config = {key: value for key, value in access.host_config.items() if key != "cap_drop"}
            options = ContainerOptions(network=True, env=access.env, host_config=host_config)
            with (
                workspace.engine.container(tag, options) as container,
                workspace.step(f"running autopkgtest on the {which} packages", f"autopkgtest-{which}") as log,
            ):
                container.put(_FOLDER, {"tree": self.tree, **{deb.name: deb for deb in debs}})
                container.run(
                    [*argv, "./tree", "--", "null"], cwd=_FOLDER, timeout=AUTOPKGTEST_SECONDS, watch=log.write
                )

                def read(name: str) -> str:
                    result = container.run(["tail", f"--lines={DETAIL_LINES}", f"{_FOLDER}/results/{name}"])
                    return result.output if result.ok else ""

                summary = read("summary")
                return {test: _outcome(test, summary, read(f"{test}-stdout"), log.path) for test in tests}


def _outcome(test: str, summary: str, output: str, log: Path) -> TestResult:
    found = re.search(rf"^{test} +((PASS|FAIL|SKIP)\b.*)", summary, re.MULTILINE)
    if not found:
        return TestResult("error", f"autopkgtest gave no result; see {log}", summary)
    return TestResult(_STATUSES[found[2]], found[1], output)


def _reason(outcome: TestResult) -> str:
    """The test's own last line says more than the summary, if it has given one."""
    last = outcome.output.strip().rpartition("\n")[2]
    return last.partition(": ")[2] if last.startswith(("FAIL: ", "SKIP: ")) else outcome.summary

"""`gdbproof verify`: open a testbed, run the checks in it, and judge the results."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gdbproof.causes.catalogue import finding
from gdbproof.checking import dejagnu, keywords
from gdbproof.checking.dejagnu_tests import tests_of
from gdbproof.checking.runner import not_checked, run_checks
from gdbproof.checking.scenario import load_scenario
from gdbproof.checking.session import CheckRecord, DejagnuTest, Place, Session
from gdbproof.errors import BadInput, ExitCode, NotReady
from gdbproof.gpu import health
from gdbproof.gpu.provider import GpuSetup
from gdbproof.results import Failure, Report, judge, make_report
from gdbproof.support import progress
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.provision import Testbed, check_gpu_first, check_testbed_options, open_testbed
from gdbproof.testbed.resolve import resolve_target
from gdbproof.testbed.targets import Target
from gdbproof.workspace import Workspace


def verify(workspace: Workspace, arguments: Sequence[str], options: VerifyOptions) -> Report:
    check_options(options)
    target = resolve_target(arguments, workspace, options)
    if target.platform:
        check_gpu_first(workspace, target.platform, options)
    return verify_target(workspace, target, options)


def verify_target(workspace: Workspace, target: Target, options: VerifyOptions) -> Report:
    """The last step of every command that judges a GDB."""
    testsuite = tests_of(workspace, target) if options.dejagnu else None
    own_tests = testsuite.select(options.dejagnu) if testsuite else []
    with open_testbed(workspace, target, options) as testbed, tempfile.TemporaryDirectory() as scratch:
        try:
            gpu = _usable_gpu(workspace, testbed, options)
        except NotReady as error:  # The report keeps its provenance, which names the GPU and its driver.
            failure = Failure(message=error.message, hint=error.hint)
            return _report(target, testbed, ExitCode.NOT_READY, failure)
        if testsuite:
            dejagnu.install(testsuite, testbed.machine, testbed.folder)
        session = _session(workspace, testbed, gpu, options, own_tests, Path(scratch))
        records = run_checks(workspace, session, target.name, options.retries)
        if any(record.obstacle for record in records):
            testbed.machine.run(["true"])  # Raises if the engine has died, which is then the one cause.
    return _judge(target, testbed, records, not_checked(session, records))


def check_options(options: VerifyOptions) -> None:
    """Refuse bad options before anything is built or started."""
    check_testbed_options(options)
    scenarios = [load_scenario(folder, recording=options.update_goldens) for folder in options.scenarios]
    if len({scenario.name for scenario in scenarios}) < len(scenarios):
        raise BadInput("two scenarios have the same name", hint="give each folder a name of its own")
    if options.keyword:
        keywords.matches(options.keyword, "")


def _usable_gpu(workspace: Workspace, testbed: Testbed, options: VerifyOptions) -> GpuSetup:
    """The testbed's GPU, if the GDB knows its architecture and it runs a kernel with no debugger."""
    gpu = testbed.gpu
    if not gpu.devices:
        return gpu
    if arch := testbed.unknown_architecture:
        lack = f"this GDB, or its amd-dbgapi, lacks {arch}, the architecture of the GPU"
        if options.require_gpu or options.gpus or options.simulate:
            raise NotReady(lack, hint=finding("gpu-arch-unsupported", lack).remedy)
        return GpuSetup(reason=lack)
    with progress.step("running a known-good kernel"):
        machine, folder = testbed.machine, testbed.folder
        health.install_known_good_kernel(
            machine, folder, gpu.architectures, workspace.cache, testbed.tools_id
        )
        if fault := health.gpu_fault(machine, folder, gpu, testbed.env):
            raise NotReady(fault, hint="the GPU or its set-up is at fault, not GDB: run `gdbproof doctor`")
    return gpu


def _session(
    workspace: Workspace,
    testbed: Testbed,
    gpu: GpuSetup,
    options: VerifyOptions,
    own_tests: list[DejagnuTest],
    scratch: Path,
) -> Session:
    return Session(
        testbed=Place.of(testbed.machine),
        minimal=Place.of(testbed.minimal) if testbed.minimal else None,
        folder=testbed.folder,
        env=testbed.env,
        tools_id=testbed.tools_id,
        gdbs=testbed.gdbs,
        provenance=testbed.provenance,
        gpu=gpu,
        scenarios=[str(folder.resolve()) for folder in options.scenarios],
        dejagnu=own_tests,
        keyword=options.keyword,
        timeout=options.timeout,
        update_goldens=options.update_goldens,
        fail_fast=options.fail_fast,
        cache=str(workspace.cache.root),
        out=str(workspace.out.resolve()),
        records=str(scratch / "records.jsonl"),
    )


def _judge(
    target: Target, testbed: Testbed, records: Sequence[CheckRecord], left_out: Failure | None
) -> Report:
    """`left_out` is something that the user asked for and that did not run."""
    checks = tuple(record.check for record in records)
    exit_code, failure = int(judge(checks)), None
    if exit_code == ExitCode.NOT_READY:
        exit_code, failure = next((each.obstacle for each in records if each.obstacle), (exit_code, None))
    elif left_out and exit_code != ExitCode.FAILED:
        exit_code, failure = ExitCode.NOTHING_CHECKED, left_out
    report = replace(_report(target, testbed, exit_code, failure), checks=checks)
    if any(record.used_gpu for record in records):
        return replace(report, gpu=testbed.gpu.use, gpu_architectures=(testbed.gpu.devices[0].arch,))
    return report


def _report(target: Target, testbed: Testbed, exit_code: int, failure: Failure | None) -> Report:
    return make_report(
        target.name,
        exit_code,
        verified=True,
        gdb_version=testbed.gdbs[0].info.version or target.provenance.get("gdb_version"),
        provenance=testbed.provenance,
        error=failure,
    )

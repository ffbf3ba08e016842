"""`gdbproof verify`: open a testbed, run the checks in it, and judge the results."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from gdbproof.build.toolchain import job_count
from gdbproof.checking import dejagnu
from gdbproof.checking.dejagnu_tests import tests_of
from gdbproof.checking.options import Selection, VerifyOptions
from gdbproof.checking.runner import not_checked, open_runner
from gdbproof.checking.session import CheckRecord, DejagnuTest, MachineAddress, Session
from gdbproof.errors import Incomplete, NotReady
from gdbproof.gpu import health
from gdbproof.gpu.provider import GpuSetup
from gdbproof.gpu.unsupported import debugger_lacks
from gdbproof.report.files import DEJAGNU_FILES
from gdbproof.results import Failure, Report, make_report
from gdbproof.support import progress
from gdbproof.testbed.provision import Testbed, check_gpu_first, open_testbed
from gdbproof.testbed.resolve import resolve_target
from gdbproof.testbed.targets import Target
from gdbproof.workspace import Workspace


def verify(workspace: Workspace, arguments: Sequence[str], options: VerifyOptions) -> Report:
    target = resolve_target(arguments, workspace, options.expect)
    if target.platform:
        check_gpu_first(workspace, target.platform, options.testbed)
    return verify_target(workspace, target, options)


def verify_target(workspace: Workspace, target: Target, options: VerifyOptions) -> Report:
    """The last step of every command that judges a GDB."""
    selection, request = options.selection, options.testbed
    workspace.outputs.check(*(DEJAGNU_FILES if selection.dejagnu else ()))
    testsuite = tests_of(workspace, target) if selection.dejagnu else None
    own_tests = testsuite.select(selection.dejagnu) if testsuite else []
    packages = ["dejagnu"] if testsuite else []
    with (
        open_runner(workspace, selection) as runner,
        open_testbed(workspace, target, request, packages=packages, timeout=selection.timeout) as testbed,
        tempfile.TemporaryDirectory() as scratch,
    ):
        try:
            gpu = _usable_gpu(workspace, testbed, required=request.gpu.is_explicit)
        except NotReady as error:  # The report keeps its provenance, which names the GPU and its driver.
            return _report(target, testbed, [], Failure.of(error))
        if testsuite:
            dejagnu.install(testsuite, testbed.machine, testbed.folder)
        session = _session(workspace, testbed, gpu, selection, own_tests, Path(scratch))
        records = runner.run_checks(session, target.name)
        if any(record.obstacle for record in records):
            testbed.machine.run(["true"])  # Raises if the engine has died, which is then the one cause.
    left_out = not_checked(session, records) or (
        None if request.gpu.no_simulate or workspace.foreign_cpu else _lost_level(gpu, records)
    )
    obstacle = next((record.obstacle for record in records if record.obstacle), None)
    return _report(target, testbed, records, obstacle or (Failure.of(left_out) if left_out else None))


def _usable_gpu(workspace: Workspace, testbed: Testbed, *, required: bool) -> GpuSetup:
    """The testbed's GPU, if the GDB knows its architecture and it runs a kernel with no debugger."""
    gpu = testbed.gpu
    if not gpu.devices:
        return gpu
    if arch := testbed.unknown_architecture:
        about = testbed.provenance.dbgapi
        gdb = next(
            gdb.info for gdb in testbed.gdbs if gdb.info.architectures and arch not in gdb.info.architectures
        )
        lack = debugger_lacks(arch, gdb, about.version if about else None)
        if required:
            raise lack
        return GpuSetup(reason=lack.message, cure=lack.hint)
    with progress.step("running a known-good kernel"):
        machine, folder = testbed.machine, testbed.folder
        health.install_known_good_kernel(
            machine, folder, gpu.architectures, workspace.cache, testbed.tools_id
        )
        if fault := health.gpu_fault(machine, folder, gpu, testbed.env):
            health.require_runtime_support(machine, folder, gpu.devices[0].arch)
            raise NotReady(fault, hint="the GPU or its set-up is at fault, not GDB: run `gdbproof doctor`")
    return gpu


def _session(
    workspace: Workspace,
    testbed: Testbed,
    gpu: GpuSetup,
    selection: Selection,
    own_tests: list[DejagnuTest],
    scratch: Path,
) -> Session:
    about = testbed.provenance
    return Session(
        testbed=MachineAddress.of(testbed.machine),
        minimal=MachineAddress.of(testbed.minimal) if testbed.minimal else None,
        folder=testbed.folder,
        env=testbed.env,
        tools_id=testbed.tools_id,
        hipcc_flags=testbed.hipcc_flags,
        versions=[
            *(f"patch: {patch.name}" for patch in about.patches or ()),
            *map(" ".join, ((about.testbed and about.testbed.versions) or {}).items()),
        ],
        gdbs=testbed.gdbs,
        gpu=gpu,
        scenarios=[str(folder.resolve()) for folder in selection.scenarios],
        dejagnu=own_tests,
        keyword=selection.keyword,
        timeout=selection.timeout,
        update_goldens=selection.update_goldens,
        accept=selection.accept,
        fail_fast=selection.fail_fast,
        jobs=job_count(testbed.machine),
        emulated=bool(workspace.foreign_cpu),
        cache=str(workspace.cache.root),
        out=str(workspace.out.resolve()),
        scratch=str(scratch),
    )


def _lost_level(gpu: GpuSetup, records: Sequence[CheckRecord]) -> Incomplete | None:
    """A pass means that a wave stopped, unless the user chose no check that could stop one."""
    chosen = [record.check for record in records if record.check.level == "gpu"]
    if not chosen or any(check.status != "skipped" for check in chosen):
        return None
    cure = gpu.cure or "use a testbed that has what the gpu checks need"
    hint = f"{cure}; --no-simulate accepts a verdict without the gpu level"
    return Incomplete(f"no wave was stopped: {chosen[0].reason}", hint=hint)


def _report(
    target: Target, testbed: Testbed, records: Sequence[CheckRecord], error: Failure | None
) -> Report:
    used_gpu = any(record.used_gpu for record in records)
    return make_report(
        target.name,
        checks=[record.check for record in records],
        error=error,
        verified=True,
        gpu_kind=testbed.gpu.kind if used_gpu else "none",
        gpu_architectures=tuple(testbed.gpu.architectures[:1] if used_gpu else ()),
        debuggable_architectures=testbed.known_architectures,
        gdb_version=testbed.gdbs[0].info.version or target.provenance.gdb_version,
        provenance=testbed.provenance,
    )

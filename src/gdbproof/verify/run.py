"""One verification: open the testbed, run the suite in it, and judge."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gdbproof import progress
from gdbproof.diagnose.causes import finding
from gdbproof.errors import BadInput, ExitCode, NotReady
from gdbproof.results import Failure, GpuUse, Report, judge
from gdbproof.verify import dejagnu, gpu_access, gpu_health, keywords
from gdbproof.verify.options import VerifyOptions
from gdbproof.verify.scenario import load_scenario
from gdbproof.verify.session import DejagnuTest, Outcome, Place, Session, SessionGpu
from gdbproof.verify.suite import run_suite
from gdbproof.verify.targets import ArtifactTarget, Target
from gdbproof.verify.testbed import Testbed, open_testbed, version_in
from gdbproof.verify.testsuite import artifact_testsuite, no_source
from gdbproof.verify.traits import ask_traits
from gdbproof.workspace import Workspace

EMULATED_BY_DEFAULT = "gfx906"


def check_request(options: VerifyOptions, *, for_packages: bool = False) -> None:
    """Refuse bad options before anything is built or started."""
    gpu_access.check_request(options)
    if options.launcher and not all(wish.startswith("gfx") for wish in options.gpus):
        hint = f"name the architecture that it emulates: --gpu {EMULATED_BY_DEFAULT}"
        raise BadInput("with --launcher, --gpu cannot choose among this machine's GPUs", hint=hint)
    if options.dejagnu and for_packages:
        raise no_source("a package")
    scenarios = [load_scenario(folder, recording=options.update_goldens) for folder in options.scenarios]
    if len({scenario.name for scenario in scenarios}) < len(scenarios):
        raise BadInput("two scenarios have the same name", hint="give each folder a name of its own")
    if options.keyword:
        keywords.matches(options.keyword, "")


def verify(workspace: Workspace, target: Target, options: VerifyOptions) -> Report:
    testsuite, own_tests = None, []
    if options.dejagnu:
        if not isinstance(target, ArtifactTarget):
            raise no_source(target.name)
        testsuite = artifact_testsuite(workspace, target.artifact)
        own_tests = testsuite.select(options.dejagnu)
    with open_testbed(workspace, target, options) as testbed, tempfile.TemporaryDirectory() as scratch:
        session = _session(workspace, target, testbed, options, own_tests, Path(scratch))
        blank = _blank_report(target, testbed, options)
        try:
            session = _with_usable_gpu(testbed, session, options)
        except NotReady as error:  # The report keeps its provenance, which names the GPU and its driver.
            return replace(blank, error=Failure(message=error.message, hint=error.hint))
        if testsuite:
            dejagnu.install(testsuite, testbed.machine, testbed.folder)
        outcomes = run_suite(workspace, session, target.name, options.retries)
        if any(outcome.obstacle for outcome in outcomes):
            testbed.machine.run(["true"])  # If the engine has died, that is the one thing to say.
    return _judged(blank, session, outcomes)


def _session(
    workspace: Workspace,
    target: Target,
    testbed: Testbed,
    options: VerifyOptions,
    own_tests: list[DejagnuTest],
    scratch: Path,
) -> Session:
    if options.launcher:
        gpus = [SessionGpu(arch) for arch in options.gpus or [EMULATED_BY_DEFAULT]]
    else:
        gpus = [SessionGpu(gpu.arch, gpu.precise_memory) for gpu in testbed.access.gpus]
    return Session(
        testbed=Place.of(testbed.machine),
        bare=Place.of(testbed.bare) if testbed.bare else None,
        folder=testbed.folder,
        env=testbed.access.env,
        tools_id=testbed.provenance.get("tools_id"),
        subjects=testbed.subjects,
        traits={each.gdb: ask_traits(testbed.machine, each, options.timeout) for each in testbed.subjects},
        provenance=target.provenance,
        gpus=gpus,
        no_gpu_reason=testbed.access.reason,
        launcher=options.launcher,
        scenarios=[str(folder.resolve()) for folder in options.scenarios],
        dejagnu=own_tests,
        keyword=options.keyword,
        timeout=options.timeout,
        update_goldens=options.update_goldens,
        cache=str(workspace.cache.root),
        out=str(workspace.out.resolve()),
        outcomes=str(scratch / "outcomes.jsonl"),
    )


def _with_usable_gpu(testbed: Testbed, session: Session, options: VerifyOptions) -> Session:
    """Keep what is not GDB's fault from failing the gpu level. Programs launch on the first GPU."""
    if not session.gpus:
        return session
    arch = session.gpus[0].arch
    known = (session.traits[subject.gdb].architectures for subject in session.subjects if subject.expected)
    if any(architectures and arch not in architectures for architectures in known):
        lack = f"this GDB, or its amd-dbgapi, lacks {arch}, the architecture of the GPU"
        if options.require_gpu or options.gpus:
            raise NotReady(lack, hint=finding("gpu-arch-unsupported", lack).remedy)
        return replace(session, gpus=[], no_gpu_reason=lack)
    with progress.step("running a known-good kernel"):
        gpu_health.compile_probe(testbed.machine, session.folder, [gpu.arch for gpu in session.gpus])
        if sickness := gpu_health.sickness(testbed.machine, session.folder, session.launcher, session.env):
            raise NotReady(sickness, hint="the GPU or its set-up is at fault, not GDB: run `gdbproof doctor`")
    return session


def _blank_report(target: Target, testbed: Testbed, options: VerifyOptions) -> Report:
    """What is known before any check has run."""
    gpu = {"launcher": list(options.launcher)} if options.launcher else testbed.access.provenance
    return Report(
        name=target.name,
        verdict="failed",
        exit_code=ExitCode.NOT_READY,
        gdb_version=version_in(testbed.subjects[0].banner) or target.provenance.get("gdb_version"),
        provenance={**target.provenance, "testbed": testbed.provenance, "gpu": gpu},
    )


def _judged(blank: Report, session: Session, outcomes: Sequence[Outcome]) -> Report:
    checks = tuple(outcome.check for outcome in outcomes)
    exit_code, failure = int(judge(checks)), None
    if exit_code == ExitCode.NOT_READY:
        exit_code, failure = next((each.obstacle for each in outcomes if each.obstacle), (exit_code, None))
    gpu: GpuUse = "none"
    if any(outcome.used_gpu for outcome in outcomes):
        gpu = "emulated" if session.launcher else "hardware"
    return replace(
        blank,
        verdict="passed" if exit_code == ExitCode.PASSED else "failed",
        exit_code=exit_code,
        gpu=gpu,
        gpu_architectures=() if gpu == "none" else (session.gpus[0].arch,),
        checks=checks,
        error=failure,
    )

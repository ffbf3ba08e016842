"""One verification: open the testbed, run checks/ under pytest, and judge."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gdbproof import progress
from gdbproof.errors import BadInput, ExitCode, NotReady
from gdbproof.files import DATA
from gdbproof.machine import LocalMachine
from gdbproof.results import GpuUse, Report, judge
from gdbproof.verify import dejagnu, gpu_access, gpu_health, keywords
from gdbproof.verify.options import VerifyOptions
from gdbproof.verify.scenario import load_scenario
from gdbproof.verify.session import DejagnuTest, Outcome, Place, Session, SessionGpu
from gdbproof.verify.targets import ArtifactTarget, Target
from gdbproof.verify.testbed import Testbed, open_testbed, version_in
from gdbproof.verify.testsuite import artifact_testsuite, no_source
from gdbproof.verify.traits import ask_traits
from gdbproof.workspace import Workspace

CHECKS = DATA / "checks"
MOST_WORKERS = 4
EMULATED_BY_DEFAULT = "gfx906"
_PYTEST_RAN = (0, 1, 5)


def check_request(options: VerifyOptions) -> None:
    """Refuse bad options before anything is built or started."""
    gpu_access.check_request(options)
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
        target = dejagnu.WithDejagnu(target.artifact)
    with open_testbed(workspace, target, options) as testbed, tempfile.TemporaryDirectory() as scratch:
        session = _session(workspace, target, testbed, options, own_tests, Path(scratch))
        if testsuite:
            dejagnu.install(testsuite, testbed.machine, testbed.folder)
        if session.gpus:
            _require_healthy_gpu(testbed, session)
        outcomes = _run_pytest(workspace, session, f"checking {target.name}")
        for attempt in range(2, options.retries + 2):
            outcomes = _retry(workspace, replace(session, attempt=attempt), outcomes)
        if any(outcome.obstacle for outcome in outcomes):
            testbed.machine.run(["true"])  # If the engine has died, that is the one thing to say.
    checks = [outcome.check for outcome in outcomes]
    exit_code, failure = int(judge(checks)), None
    if exit_code == ExitCode.NOT_READY:
        exit_code, failure = next((each.obstacle for each in outcomes if each.obstacle), (exit_code, None))
    gpu = _gpu_use(outcomes, options)
    return Report(
        name=target.name,
        verdict="passed" if exit_code == ExitCode.PASSED else "failed",
        exit_code=exit_code,
        gpu=gpu,
        gpu_architectures=tuple(dict.fromkeys(each.arch for each in session.gpus if gpu != "none")),
        gdb_version=version_in(testbed.subjects[0].banner) or target.provenance.get("gdb_version"),
        checks=tuple(checks),
        provenance={
            **target.provenance,
            "testbed": testbed.provenance,
            "gpu": _gpu_provenance(testbed, options),
        },
        error=failure,
    )


def _session(
    workspace: Workspace,
    target: Target,
    testbed: Testbed,
    options: VerifyOptions,
    own_tests: list[DejagnuTest],
    scratch: Path,
) -> Session:
    if options.launcher:
        named = [wish for wish in options.gpus if wish.startswith("gfx")]
        gpus = [SessionGpu(arch) for arch in named or [EMULATED_BY_DEFAULT]]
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


def _require_healthy_gpu(testbed: Testbed, session: Session) -> None:
    with progress.step("running a known-good kernel"):
        gpu_health.compile_probe(testbed.machine, session.folder, [gpu.arch for gpu in session.gpus])
        if sickness := gpu_health.sickness(testbed.machine, session.folder, session.launcher, session.env):
            raise NotReady(sickness, hint="the GPU or its set-up is at fault, not GDB: run `gdbproof doctor`")


def _run_pytest(workspace: Workspace, session: Session, title: str) -> list[Outcome]:
    outcomes = Path(session.outcomes)
    outcomes.write_bytes(b"")
    session_file = outcomes.with_name("session.json")
    session_file.write_bytes(msgspec.json.encode(session))
    argv = [sys.executable, "-P", "-m", "pytest", "-p", "gdbproof.verify.plugin", f"--session={session_file}"]
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    if workers > 1 and not _is_short(session):
        argv += ["-p", "xdist.plugin", f"--numprocesses={workers}", "--dist=loadgroup"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    with workspace.step(title, "checks" if session.attempt == 1 else f"checks-{session.attempt}") as log:
        result = LocalMachine().run(argv, cwd=str(CHECKS), env=env, watch=log.write)
    if result.exit_code not in _PYTEST_RAN:
        ending = "\n".join(result.output.strip().splitlines()[-6:])
        raise NotReady(f"the checks did not finish:\n{ending}", hint="see the log for why", log=log.path)
    found = msgspec.json.Decoder(Outcome).decode_lines(outcomes.read_bytes())
    return sorted(found, key=lambda outcome: outcome.order)


def _is_short(session: Session) -> bool:
    """For a few checks, starting workers takes longer than they save."""
    # An expression that admits an empty id, such as `not tui`, only leaves some out.
    picked = session.keyword and not keywords.matches(session.keyword, "")
    return bool(session.only or ((session.scenarios or picked) and not session.dejagnu))


def _retry(workspace: Workspace, session: Session, before: list[Outcome]) -> list[Outcome]:
    failed = [each.check.id for each in before if each.used_gpu and each.check.status == "failed"]
    if not failed:
        return before
    title = f"attempt {session.attempt} at {', '.join(failed)}"
    again = {each.check.id: each for each in _run_pytest(workspace, replace(session, only=failed), title)}

    def merged(old: Outcome) -> Outcome:
        if not (new := again.get(old.check.id)):
            return old
        reason = new.check.reason
        if new.check.status == "passed":
            reason = f"passed on attempt {session.attempt}; before that: {old.check.reason}"
        return replace(
            new, order=old.order, check=replace(new.check, reason=reason, attempts=session.attempt)
        )

    return [merged(outcome) for outcome in before]


def _gpu_use(outcomes: Sequence[Outcome], options: VerifyOptions) -> GpuUse:
    if not any(outcome.used_gpu for outcome in outcomes):
        return "none"
    return "emulated" if options.launcher else "hardware"


def _gpu_provenance(testbed: Testbed, options: VerifyOptions) -> dict[str, object]:
    return {"launcher": list(options.launcher)} if options.launcher else testbed.access.provenance

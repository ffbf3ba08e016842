"""reproduce/CHECK/: a failed check's program and commands, with a run.sh that needs no gdbproof."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from gdbproof import __version__
from gdbproof.checking.plugin.fixtures import SUPPORT_COMMAND, SUPPORT_RULE
from gdbproof.checking.plugin.gdb import CRASH, LOG, START_LOG, GdbCrash
from gdbproof.checking.plugin.workdir import ENVIRONMENT, Hang, Invocation, OutputRule, Replay, Unmet, Workdir
from gdbproof.checking.scenario import BUILT_IN, Scenario
from gdbproof.checking.session import DejagnuTest, Session
from gdbproof.errors import BadInput
from gdbproof.gpu.provider import GpuSetup
from gdbproof.results import Check
from gdbproof.support import secrets
from gdbproof.support.outputs import Outputs
from gdbproof.testbed.targets import InstalledGdb

_OWN_FILES = {"run.sh", "versions.txt", "failed-session.txt"}
_HEAD = """\
#!/bin/sh
# {title}
#
# Exits 1 while that fault is there, 0 when it is gone, and 2 if it cannot be tried here.
# GDB names the debugger to try; versions.txt has the one that failed.
"""
_ON_A_GPU = """\
# It is compiled for the first GPU, or for ARCH.
# Where there is no GPU: gdbproof-simulator {options} ./run.sh
nodes=/sys/class/kfd/kfd/topology/nodes
for node in $(ls $nodes 2>/dev/null | sort -n); do
    version=$(sed -n 's/^gfx_target_version //p' "$nodes/$node/properties" 2>/dev/null)
    [ "${{version:-0}}" = 0 ] ||
        : "${{ARCH:=$(printf gfx%d%x%x $((version / 10000)) $((version / 100 % 100)) $((version % 100)))}}"
done
: "${{ARCH:={arch}}}"
"""
_SET_UP = """\
GDB=$(command -v "${GDB:-gdb}") || { echo "there is no GDB to try" >&2; exit 2; }
case $GDB in /*) ;; *) GDB=$PWD/$GDB ;; esac
cd "$(dirname "$0")" || exit 2
"""
_IN_A_COPY = """\
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work"/{subfolder} || exit 2
output=$work/.output
fault() {{ printf 'FAULT: %s\\n' "$1"; exit 1; }}
step() {{ sed -n "/gdbproof $1\\$/,/gdbproof [0-9]/p" "$output"; }}
"""
_NEEDS_A_GPU = """\
true 2>/dev/null </dev/kfd || { echo "there is no GPU here, real or simulated" >&2; exit 2; }
"""
_JUDGE_THE_ENDING = """\
status=$?
grep -av 'gdbproof [0-9]*$' "$output"
echo
grep -qaE 'ptrace: Operation not permitted|gdbproof-simulator: error' "$output" && exit 2
[ $status = 137 ] && fault 'GDB did not finish in {seconds:g} s'
[ $status -gt 128 ] && [ $status != 255 ] && fault "GDB died of signal $((status - 128))"
grep -qazP {crash} "$output" && fault 'GDB crashed'
"""


def write_reproducer(
    check: Check,
    error: BaseException | None,
    workdir: Workdir | None,
    session: Session,
    parameters: Mapping[str, object],
) -> str:
    """Returns the path of run.sh from the report's folder. `parameters` are those of the check's test."""
    gdb = parameters["installed_gdb"]
    assert isinstance(gdb, InstalledGdb)
    on_gpu = check.level == "gpu" and bool(session.gpu.devices)
    script = _HEAD.format(title=" ".join(f"{check.id}: {check.reason}".split()))
    files: dict[str, bytes | Path] = {}
    if replay := _standalone(error, workdir, gdb, session):
        on_gpu = on_gpu and bool(replay.compilations)
        script += _on_a_gpu(session.gpu) if on_gpu else ""
        script += _SET_UP + _NEEDS_A_GPU * on_gpu + "".join(_replayed(replay, gdb, session))
        files = {
            name: content for name, content in replay.files.items() if Path(name).name not in (LOG, START_LOG)
        }
    else:
        script += _SET_UP + _through_its_harness(check, parameters)
    versions = [gdb.info.banner, f"GPU: {session.gpu}", *session.versions, f"gdbproof {__version__}"]
    texts = {"run.sh": script, "versions.txt": "".join(f"{line}\n" for line in versions)}
    if workdir and workdir.transcript:
        texts["failed-session.txt"] = workdir.transcript
    files |= {name: secrets.mask(text).encode() for name, text in texts.items()}

    outputs = Outputs(Path(session.out))
    folder = _free_folder(outputs, check.id, files)
    for name, content in files.items():
        path = outputs.write(f"{folder}/{name}", content)
        if name == "run.sh" or (isinstance(content, Path) and content.stat().st_mode & 0o100):
            path.chmod(0o755)
    return f"{folder}/run.sh"


def _on_a_gpu(gpu: GpuSetup) -> str:
    """The simulator's options are the run's own, with its seed."""
    arch = gpu.architectures[0]
    options = gpu.wrapper[1:] if gpu.kind == "simulator" else ("--arch", arch, "--")
    return _ON_A_GPU.format(arch=arch, options=shlex.join(options))


def _standalone(
    error: BaseException | None, workdir: Workdir | None, gdb: InstalledGdb, session: Session
) -> Replay | None:
    """The check as one run of GDB whose failure a shell can recognise, if it is that."""
    if isinstance(error, Unmet) and error.rule is SUPPORT_RULE:
        asking = Invocation([gdb.path, "-nx", "-batch", "-ex", SUPPORT_COMMAND], {})
        return Replay(session.timeout, runs=[asking], rules=[SUPPORT_RULE])
    if not workdir:
        return None
    replay = workdir.replay
    if len(replay.runs) != 1 or gdb.path not in replay.runs[0].argv or _OWN_FILES & replay.files.keys():
        return None
    if isinstance(error, Unmet) and not re.search(error.rule.pattern, workdir.last_output, re.MULTILINE):
        replay.rules.append(error.rule)
    return replay if replay.rules or isinstance(error, GdbCrash | Hang) else None


def _replayed(replay: Replay, gdb: InstalledGdb, session: Session) -> Iterator[str]:
    yield _IN_A_COPY.format(subfolder=replay.subfolder)
    own_arch = {f"--offload-arch={arch}": '--offload-arch="$ARCH"' for arch in session.gpu.architectures[:1]}
    for argv in replay.compilations:
        words = [own_arch.get(word) or shlex.quote(word) for word in argv]
        yield f'\n{" ".join(words)} -ffile-prefix-map="$PWD"=. || exit 2\n'
    (run,) = replay.runs
    command = shlex.join(run.argv).replace(shlex.join(["-ix", START_LOG]), "", 1)
    command = command.replace(shlex.join([*session.gpu.wrapper, gdb.path]), shlex.quote(gdb.path), 1)
    words = ['"$GDB"' if word == gdb.path else shlex.quote(word) for word in shlex.split(command)]
    env = shlex.join(f"{name}={value}" for name, value in {**ENVIRONMENT, **run.env}.items())
    yield f"\nprintf %s {shlex.quote(run.stdin or '')} | env {env} timeout -s KILL {replay.seconds:g} \\\n"
    yield f'    {" ".join(words)} >"$output" 2>&1\n'
    yield _JUDGE_THE_ENDING.format(seconds=replay.seconds, crash=shlex.quote(f"(?m){CRASH.pattern}"))
    yield from map(_rule_line, replay.rules)
    yield "echo 'the fault is gone'\n"


def _rule_line(rule: OutputRule) -> str:
    if rule.step is None:
        search = f'grep -qazP {shlex.quote(f"(?m){rule.pattern}")} "$output"'
    else:
        search = f"step {rule.step} | grep -qaP -e {shlex.quote(rule.pattern)}"
    return f"{search} {'||' if rule.wanted else '&&'} fault {shlex.quote(rule.complaint)}\n"


def _through_its_harness(check: Check, parameters: Mapping[str, object]) -> str:
    """For a check that is more than one run of GDB, or that judges in Python."""
    if isinstance(test := parameters.get("dejagnu_test"), DejagnuTest):
        return (
            "# One of GDB's own tests: it needs DejaGnu, and GDB's build folder in GDB_BUILD.\n"
            '[ -d "$GDB_BUILD/gdb" ] || { echo "set GDB_BUILD" >&2; exit 2; }\n'
            f'make -C "$GDB_BUILD/gdb" check TESTS={shlex.quote(test.path)} '
            'RUNTESTFLAGS="GDB=$GDB" || exit 1\n'
        )
    options = ["-k", re.sub(r"^[^/]*:|[^\w:+.\[\]/-].*", "", check.id)]
    if isinstance(scenario := parameters.get("scenario"), Scenario) and not scenario.folder.is_relative_to(
        BUILT_IN
    ):
        options += ["--scenario", str(scenario.folder)]
    return (
        "# A shell cannot judge this check by itself, so this needs gdbproof.\n"
        f'gdbproof verify "$GDB" {shlex.join(options)} --out "$(mktemp -d)"\n'
        "status=$?\n"
        "[ $status -le 1 ] && exit $status\n"
        "exit 2\n"
    )


def file_name(check_id: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", check_id).strip("-")


def _free_folder(outputs: Outputs, check_id: str, names: Mapping[str, object]) -> str:
    """A reproducer that the user has edited stays as it is."""
    for number in count(1):
        folder = f"reproduce/{file_name(check_id)}" + (f".{number}" if number > 1 else "")
        try:
            outputs.check(*(f"{folder}/{name}" for name in names))
        except BadInput:
            continue
        break
    return folder

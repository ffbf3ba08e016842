"""What the GDB shows of its AMD GPU support, with no program and no GPU."""

import re
import shlex

import pytest
from support import expect

from gdbproof.checking.plugin.fixtures import SUPPORT_COMMAND, SUPPORT_RULE
from gdbproof.checking.plugin.gdb import Gdb, raise_crash
from gdbproof.checking.plugin.workdir import Unmet, Workdir
from gdbproof.checking.session import Session
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.recipe import DbgapiRange
from gdbproof.testbed.targets import InstalledGdb
from gdbproof.transcript.scripts import marker, split_at_markers

pytestmark = pytest.mark.level("binary")

needs_support = pytest.mark.usefixtures("gpu_support")


def test_gpu_commands_exist(gdb: Gdb) -> None:
    """The symptom of Debian bug #1081225: built without error, and the command is unknown."""
    output = gdb.run(SUPPORT_COMMAND)
    if SUPPORT_RULE.pattern not in output:
        raise Unmet(SUPPORT_RULE)


@needs_support
def test_amdgcn_architectures(gdb_info: GdbInfo, workdir: Workdir) -> None:
    assert "gfx906" in gdb_info.architectures, "it does not know the architecture amdgcn:gfx906"
    workdir.remark = f"it knows {' '.join(gdb_info.architectures)}"


@needs_support
def test_register_table(gdb: Gdb) -> None:
    """amd-dbgapi describes an architecture's registers without a process."""
    output = gdb.run("set architecture amdgcn:gfx906", "maint print registers")
    sizes = {"a vector register": r" 256 +\*1\b", "the mode register": r" 4 +mode\b"}
    expect(output, {f"list {name} with its size": row for name, row in sizes.items()})


@needs_support
def test_type_sizes(gdb: Gdb) -> None:
    """Code without debug information has only the architecture's own types."""
    output = gdb.run("set architecture amdgcn:gfx906", "print {sizeof(int), sizeof(long), sizeof(void *)}")
    expect(output, {"give int 4 bytes, and long and a pointer 8": r" = \{4, 8, 8\}$"})


@needs_support
def test_configured_with_dbgapi(gdb: Gdb) -> None:
    assert "--with-amd-dbgapi" in gdb.run("show configuration").split(), (
        "it was configured without amd-dbgapi"
    )


@needs_support
@pytest.mark.runs_a_program
def test_dbgapi_is_loaded_and_fits(gdb: Gdb, gdb_info: GdbInfo) -> None:
    logging = "set debug amd-dbgapi-lib log-level info"
    output = gdb.run("shell grep -m1 librocm-dbgapi /proc/$PPID/maps", logging, "starti", program="/bin/true")
    library = re.search(r" (/.*/librocm-dbgapi\.so[.0-9]*)$", output, re.MULTILINE)
    assert library, "it has not loaded librocm-dbgapi"
    if gdb.installed_gdb.private_dbgapi and gdb.installed_gdb.prefix:
        assert library[1].startswith(gdb.installed_gdb.prefix), (
            f"it loaded {library[1]}, and not its own copy"
        )
    assert "attaching process_1" in output, "amd-dbgapi did not attach to a new process"
    version = re.search(r"so\.(0\.[0-9]+\.[0-9]+)$", library[1])
    if version and gdb_info.flavour == "upstream":
        fitting = DbgapiRange.known_for(gdb.version)
        assert fitting.admits(version[1]), f"amd-dbgapi {version[1]} does not go with GDB {gdb.version}"
    gdb.workdir.remark = f"it loaded {library[1].rpartition('/')[2]}"


@needs_support
@pytest.mark.runs_a_program
def test_settings_are_inherited(gdb: Gdb) -> None:
    """Precise memory is asked for per inferior, and passes to a clone, a child and an exec'd program."""
    show = "show amdgpu precise-memory"
    clone = ["set amdgpu precise-memory on", "clone-inferior", "inferior 2", show]
    child = ["set follow-fork-mode child", "catch exec", "run -c '(exec /bin/true); :'", show]
    read = 'print $_gdb_setting_str("amdgpu precise-memory")'
    output = gdb.run(*clone, read, *child, "add-inferior", "inferior 4", show, program="/bin/sh")
    assert '$1 = "on"' in output, "a script cannot read the setting with $_gdb_setting_str"
    states = re.findall(r"precise memory access reporting is (on|off)", output)
    assert states == ["on", "on", "off"], f"a clone, its child and a new inferior have it {', '.join(states)}"


@needs_support
@pytest.mark.runs_a_program
def test_precise_memory_request(gdb: Gdb, session: Session) -> None:
    """With a GPU or with none, a request for precise memory either takes effect or gets a warning."""
    output = gdb.run(
        "set amdgpu precise-memory on", "starti", "show amdgpu precise-memory", program="/bin/true"
    )
    enabled = "(currently enabled)" in output
    warned = "could not be enabled" in output
    if "unable to enable GPU debugging" in output:
        # Where there is no GPU, amd-dbgapi 0.70 refuses to debug at all. No GDB after 15 can use it.
        assert gdb.major < 16 and session.gpu.kind != "hardware", "amd-dbgapi refuses to debug the GPU"
        warned = True
    assert enabled != warned, (
        f"it is {'' if enabled else 'not '}enabled, with {'a' if warned else 'no'} warning"
    )


@needs_support
@pytest.mark.runs_a_program
def test_debug_logs(gdb: Gdb, workdir: Workdir) -> None:
    """The logs that a bug report is asked for are coloured on a terminal, and plain where styles are off."""
    workdir.need("script")
    logs = ["set debug amd-dbgapi on", "set debug amd-dbgapi-lib log-level trace"]
    commands = [*logs, "set style enabled on", "starti", "set style enabled off", marker(0), "starti"]
    command = shlex.join([*gdb.argv, "-batch", *(f"-ex={each}" for each in commands), "/bin/true"])
    result = workdir.run(["script", "-qec", command, "/dev/null"], env={"TERM": "xterm"}, name="GDB")
    raise_crash(result)
    outputs = dict(split_at_markers(result.output.replace("\r", "")))
    styled, plain = outputs[-1], outputs.get(0, "")
    for name in ("amd-dbgapi", "amd-dbgapi-lib"):
        assert f"[{name}]" in plain, f"with styles off, the log has no plain [{name}] lines"
        assert re.search(rf"\[\x1b\[[\d;]+m{name}\x1b", styled), f"on a terminal, [{name}] has no colour"
    assert re.search(r"\x1b\[[\d;]+mamd_dbgapi_process_attach", styled), (
        "on a terminal, traces are not set off"
    )


def test_starts_with_its_own_dependencies(gdb: Gdb, session: Session) -> None:
    """The compilers in the testbed bring libraries, which could hide one that is not declared."""
    if session.minimal is None:
        pytest.skip("this needs a container with only the GDB's dependencies, which --testbed does not give")
    minimal = Workdir(session.minimal.join(), session, gdb.workdir.folder)
    result = minimal.run([*gdb.argv, "-batch", "-ex=print 6 * 7"])
    gdb.workdir.transcript += minimal.transcript
    assert result.output == "$1 = 42\n", f"with only what it depends on, GDB says: {result.output.strip()}"


@needs_support
def test_lane_commands(gdb: Gdb) -> None:
    offered = gdb.run("complete info lanes", "complete info agents").splitlines()
    assert offered == ["info lanes", "info agents"], "it lacks `info lanes` or `info agents`"


def test_manual(installed_gdb: InstalledGdb, workdir: Workdir) -> None:
    """If the source has a manual, the artifact holds it and the log of building it."""
    if not installed_gdb.is_artifact:
        pytest.skip("only an artifact of `gdbproof build` carries its manual")
    folder = f"{installed_gdb.prefix}/share/info"
    if not workdir.machine.run(["test", "-e", f"{folder}/build.log"]).ok:
        pytest.skip("this source has no manual: Debian's tarballs leave it out, for its licence")
    if not workdir.machine.run(["test", "-s", f"{folder}/gdb.info"]).ok:
        workdir.run(["tail", "--lines=20", f"{folder}/build.log"])
        pytest.fail("the manual does not build")
    section = workdir.run(["grep", "--text", "--max-count=1", "Node: AMD GPU,", f"{folder}/gdb.info"])
    assert section.ok, "the manual has no AMD GPU section"

"""The scripts in hardware/, each on a GPU."""

from pathlib import Path

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.key_lines import PROGRAM, Script
from gdbproof.checking.session import Session
from gdbproof.support.files import write_atomically


def test_script(script: Script, gdb: Gdb, session: Session) -> None:
    architectures = list(dict.fromkeys(gpu.arch for gpu in session.gpu.devices))
    compiler = ["hipcc", "-g", "-O0", *(f"--offload-arch={each}" for each in architectures), PROGRAM.name]
    program = gdb.workdir.compile(compiler, {PROGRAM.name: PROGRAM.read_bytes()}, PROGRAM.stem)
    gdb.workdir.put({script.path.name: script.text.encode()})
    played = gdb.run_script(script.path.name, script.text, program, {})
    if not session.gpu.wrapper:
        folder = "-".join([gdb.installed_gdb.label or "gdb", gdb.version, architectures[0]])
        write_atomically(Path(session.out, "recorded", folder, f"{script}.txt"), played)
    miss = next(script.misses(played), None)
    assert miss is None, "\n".join([str(miss), *miss.output])

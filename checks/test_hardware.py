"""The scripts in hardware/, each on a GPU."""

from pathlib import Path

from gdbproof.files import write_atomically
from gdbproof.verify.gdb import Gdb
from gdbproof.verify.key_lines import PROGRAM, Script
from gdbproof.verify.session import Session


def test_script(script: Script, gdb: Gdb, session: Session) -> None:
    architectures = list(dict.fromkeys(gpu.arch for gpu in session.gpus))
    compiler = ["hipcc", "-g", "-O0", *(f"--offload-arch={each}" for each in architectures), PROGRAM.name]
    program = gdb.workbench.compile(compiler, {PROGRAM.name: PROGRAM.read_bytes()}, PROGRAM.stem)
    gdb.workbench.put({script.path.name: script.text.encode()})
    played = gdb.run_script(script.path.name, script.text, program, {})
    if not session.launcher:
        folder = "-".join([gdb.subject.label or "gdb", gdb.version, architectures[0]])
        write_atomically(Path(session.out, "recorded", folder, f"{script}.txt"), played)
    miss = next(script.misses(played), None)
    assert miss is None, "\n".join([str(miss), *miss.output])

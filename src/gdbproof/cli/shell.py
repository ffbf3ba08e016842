"""gdbproof shell"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import PurePath
from typing import BinaryIO

import click

from gdbproof.build.tree import BUILD, SOURCE, open_last_tree
from gdbproof.cli.options import RunOptions, group, run_options, testbed_options
from gdbproof.cli.output import print_json
from gdbproof.engine import Container
from gdbproof.engine.terminal import interact
from gdbproof.errors import BadInput
from gdbproof.support import progress
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.provision import check_testbed_options, open_testbed
from gdbproof.testbed.resolve import resolve_target
from gdbproof.testbed.targets import target_name
from gdbproof.workspace import Workspace

# Not a login shell, whose profile would set PATH again.
_START = 'PATH="$0:$PATH"; exec "$(command -v "$1" || echo sh)"'


@click.command("shell")
@click.argument("target", nargs=-1, required=True)
@click.option("--build", "in_tree", is_flag=True, help="Enter the tree of the recipe's last build instead.")
@group("checks", VerifyOptions, *testbed_options)
@run_options
def command(target: tuple[str, ...], in_tree: bool, checks: VerifyOptions, run: RunOptions) -> int:
    """Open a shell in the testbed, with the GPU passed through.

    TARGET is as for `gdbproof verify`, and its GDB is first on PATH. Commands can be piped in. The exit
    code is the shell's. With --json, the shell's output goes to standard error.
    """

    if in_tree and (len(target) > 1 or checks != VerifyOptions()):
        raise BadInput("--build takes one recipe, and no option of a testbed", hint="leave the rest out")
    stdout = (sys.stderr if run.as_json else sys.stdout).buffer
    with run.workspace(target_name(target)) as workspace:
        code = (
            _in_tree(workspace, target[0], stdout)
            if in_tree
            else _in_testbed(workspace, target, checks, stdout)
        )
    if run.as_json:
        print_json({"schema": 1, "exit_code": code})
    return code


def _in_tree(workspace: Workspace, recipe: str, stdout: BinaryIO) -> int:

    with open_last_tree(workspace, recipe) as container:
        progress.say(f"the source is in {SOURCE}, and `make all-gdb` compiles it here")
        return interact(container, ["sh", "-c", _START, f"{BUILD}/gdb", "bash"], cwd=BUILD, stdout=stdout)


def _in_testbed(workspace: Workspace, target: Sequence[str], options: VerifyOptions, stdout: BinaryIO) -> int:

    check_testbed_options(options)
    with open_testbed(workspace, resolve_target(target, workspace, options), options) as testbed:
        programs = [PurePath(installed_gdb.path) for installed_gdb in testbed.gdbs]
        progress.say(f"on PATH: {', '.join(map(str, programs))}")
        progress.say(
            f"GPU: {', '.join(map(str, testbed.gpu.architectures)) or f'none ({testbed.gpu.reason})'}"
        )
        start = [
            *testbed.gpu.wrapper,
            "sh",
            "-c",
            _START,
            ":".join(dict.fromkeys(str(program.parent) for program in programs)),
        ]
        if isinstance(testbed.machine, Container):
            testbed.machine.run(["mkdir", "-p", testbed.folder])
            return interact(testbed.machine, [*start, "bash"], cwd=testbed.folder, stdout=stdout)
        shell = os.environ.get("SHELL") or "sh"
        code = subprocess.run([*start, shell], env=os.environ | testbed.env, stdout=stdout).returncode
        return code if code >= 0 else 128 - code

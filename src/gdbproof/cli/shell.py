"""`gdbproof shell`: an interactive shell in a testbed, or in a recipe's build tree."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import BinaryIO

import click

from gdbproof.build.tree import BUILD, SOURCE, open_last_tree
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import RunOptions, arch_option, run_options, testbed_group, testbed_options
from gdbproof.engine import Container
from gdbproof.engine.container import interact
from gdbproof.errors import BadInput
from gdbproof.gpu.simulator import shell_prefix
from gdbproof.support import progress
from gdbproof.support.interrupts import run_in_foreground
from gdbproof.testbed.provision import TestbedRequest, open_testbed
from gdbproof.testbed.resolve import check_target, resolve_target
from gdbproof.testbed.targets import target_name
from gdbproof.workspace import Workspace

STDOUT, STDERR = 1, 2
# GDB's `edit` runs ex, which vim-tiny has.
_EDITORS_AND_PAGER = ("less", "nano", "vim-tiny")
_WITH_HIPCC_FLAGS = 'HIPCC_COMPILE_FLAGS_APPEND="$0 $HIPCC_COMPILE_FLAGS_APPEND" exec "$@"'


@click.command("shell")
@click.argument("target", nargs=-1, required=True)
@click.option("--build", "in_tree", is_flag=True, help="Enter the tree of the recipe's last build instead.")
@arch_option
@testbed_group(*testbed_options)
@run_options
def command(target: tuple[str, ...], in_tree: bool, testbed: TestbedRequest, run: RunOptions) -> int:
    """Open a shell in the testbed, with a real or simulated GPU.

    TARGET is as for `gdbproof verify`, and its GDB is first on PATH. Commands can be piped in. The exit
    code is the shell's. With --json, the shell's output goes to standard error.
    """
    if in_tree and (len(target) > 1 or testbed != TestbedRequest()):
        raise BadInput("--build takes one recipe, and no option of a testbed", hint="leave the rest out")
    check_target(target, in_image=bool(testbed.own_image))
    # Not sys.stdout, which ignores a closed pipe: the shell must end when its reader has gone.
    with (
        open(STDERR if run.as_json else STDOUT, "wb", closefd=False) as stdout,
        run.workspace(target_name(target)) as workspace,
    ):
        if in_tree:
            code = _in_build_tree(workspace, target[0], stdout)
        else:
            code = _in_testbed(workspace, target, testbed, stdout)
    if run.as_json:
        print_json({"schema": 1, "exit_code": code})
    return code


def _in_testbed(
    workspace: Workspace, arguments: Sequence[str], request: TestbedRequest, stdout: BinaryIO
) -> int:
    target = resolve_target(arguments, workspace)
    with open_testbed(workspace, target, request, packages=_EDITORS_AND_PAGER) as testbed:
        progress.say(f"on PATH: {', '.join(gdb.path for gdb in testbed.gdbs)}")
        progress.say(f"GPU: {testbed.gpu}")
        folders = (str(PurePath(gdb.path).parent) for gdb in testbed.gdbs)
        start = [*shell_prefix(testbed.gpu), *_with_path(folders)]
        if flags := " ".join(testbed.hipcc_flags):
            progress.say(f"hipcc gets {flags}, as clang 17 miscompiles GPU code at -O0 without it")
            start = ["sh", "-c", _WITH_HIPCC_FLAGS, flags, *start]
        if isinstance(testbed.machine, Container):
            testbed.machine.run(["mkdir", "-p", testbed.folder])
            return interact(testbed.machine, [*start, "bash"], cwd=testbed.folder, stdout=stdout)
        return run_in_foreground([*start, os.environ.get("SHELL") or "sh"], testbed.env, stdout)


def _in_build_tree(workspace: Workspace, recipe: str, stdout: BinaryIO) -> int:
    with open_last_tree(workspace, recipe, _EDITORS_AND_PAGER) as container:
        progress.say(f"the source is in {SOURCE}, and `make all-gdb` compiles it here")
        return interact(container, [*_with_path([f"{BUILD}/gdb"]), "bash"], cwd=BUILD, stdout=stdout)


def _with_path(folders: Iterable[str]) -> list[str]:
    """Starts the shell named after it, or else sh, with these folders first on PATH."""
    # Not a login shell, whose profile would set PATH again.
    script = 'PATH="$0:$PATH"; exec "$(command -v "$1" || echo sh)"'
    return ["sh", "-c", script, ":".join(dict.fromkeys(folders))]

"""`gdbproof shell`: an interactive shell in a testbed, or in a recipe's build tree."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import BinaryIO

from gdbproof.build.tree import BUILD, SOURCE, open_last_tree
from gdbproof.engine import Container
from gdbproof.engine.terminal import interact
from gdbproof.support import progress
from gdbproof.support.foreground import run_in_foreground
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.provision import check_testbed_options, open_testbed
from gdbproof.testbed.resolve import resolve_target
from gdbproof.workspace import Workspace


def shell(workspace: Workspace, arguments: Sequence[str], options: VerifyOptions, stdout: BinaryIO) -> int:
    check_testbed_options(options)
    target = resolve_target(arguments, workspace, options)
    with open_testbed(workspace, target, options) as testbed:
        progress.say(f"on PATH: {', '.join(gdb.path for gdb in testbed.gdbs)}")
        progress.say(f"GPU: {testbed.gpu}")
        start = [*testbed.gpu.wrapper, *_with_path(str(PurePath(gdb.path).parent) for gdb in testbed.gdbs)]
        if isinstance(testbed.machine, Container):
            testbed.machine.run(["mkdir", "-p", testbed.folder])
            return interact(testbed.machine, [*start, "bash"], cwd=testbed.folder, stdout=stdout)
        return run_in_foreground([*start, os.environ.get("SHELL") or "sh"], testbed.env, stdout)


def shell_in_build_tree(workspace: Workspace, recipe: str, stdout: BinaryIO) -> int:
    with open_last_tree(workspace, recipe) as container:
        progress.say(f"the source is in {SOURCE}, and `make all-gdb` compiles it here")
        return interact(container, [*_with_path([f"{BUILD}/gdb"]), "bash"], cwd=BUILD, stdout=stdout)


def _with_path(folders: Iterable[str]) -> list[str]:
    """Starts the shell named after it, or else sh, with these folders first on PATH."""
    # Not a login shell, whose profile would set PATH again.
    script = 'PATH="$0:$PATH"; exec "$(command -v "$1" || echo sh)"'
    return ["sh", "-c", script, ":".join(dict.fromkeys(folders))]

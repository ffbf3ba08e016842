"""gdbproof shell"""

import click

from gdbproof.cli.options import group
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import RunOptions, run_options, testbed_options
from gdbproof.errors import BadInput
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.targets import target_name
from gdbproof.workflows.shell import shell, shell_in_build_tree

STDOUT, STDERR = 1, 2


@click.command("shell")
@click.argument("target", nargs=-1, required=True)
@click.option("--build", "in_tree", is_flag=True, help="Enter the tree of the recipe's last build instead.")
@group("checks", VerifyOptions, *testbed_options)
@run_options
def command(target: tuple[str, ...], in_tree: bool, checks: VerifyOptions, run: RunOptions) -> int:
    """Open a shell in the testbed, with a real or simulated GPU.

    TARGET is as for `gdbproof verify`, and its GDB is first on PATH. Commands can be piped in. The exit
    code is the shell's. With --json, the shell's output goes to standard error.
    """
    if in_tree and (len(target) > 1 or checks != VerifyOptions()):
        raise BadInput("--build takes one recipe, and no option of a testbed", hint="leave the rest out")
    # Not sys.stdout, which ignores a closed pipe: the shell must end when its reader has gone.
    with (
        open(STDERR if run.as_json else STDOUT, "wb", closefd=False) as stdout,
        run.workspace(target_name(target)) as workspace,
    ):
        if in_tree:
            code = shell_in_build_tree(workspace, target[0], stdout)
        else:
            code = shell(workspace, target, checks, stdout)
    if run.as_json:
        print_json({"schema": 1, "exit_code": code})
    return code

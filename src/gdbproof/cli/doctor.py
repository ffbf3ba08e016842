"""gdbproof doctor"""

from pathlib import Path

import click

from gdbproof.cli.options import FOLDER, NEW_FOLDER, engine_option, json_option
from gdbproof.cli.output import print_json
from gdbproof.diagnose.doctor.diagnosis import diagnose
from gdbproof.diagnose.doctor.observation import load, save
from gdbproof.diagnose.doctor.observe import observe
from gdbproof.errors import BadInput
from gdbproof.support import progress
from gdbproof.support.outputs import packaging_tree_around


@click.command("doctor")
@click.option("--root", type=FOLDER, metavar="DIR", help="Check a copy of another machine's files instead.")
@click.option(
    "--save",
    "copy",
    type=NEW_FOLDER,
    metavar="DIR",
    help="Save such a copy of this machine, for a bug report.",
)
@click.option("--require-gpu", is_flag=True, help="Exit 4 if no GPU can be debugged.")
@engine_option
@json_option
def command(
    root: Path | None, copy: Path | None, require_gpu: bool, engine: str | None, as_json: bool
) -> int:
    """Check the engine, the machine and its GPUs.

    Lists each item with its state and cure, and installs nothing. Exits 1 if a fatal cause is found;
    having no GPU is not one.
    """

    if copy and copy.exists() and any(copy.iterdir()):
        raise BadInput(f"{copy} is not empty", hint="give --save a new folder")
    if copy and (tree := packaging_tree_around(copy)):
        raise BadInput(
            f"{copy} is in the packaging tree {tree}, whose source package would no longer build",
            hint="give --save a folder outside the tree",
        )
    seen = load(root) if root else observe(engine)
    if copy:
        save(seen, copy)
        progress.say(f"saved a copy in {copy}; `gdbproof doctor --root` reads it")
    diagnosis = diagnose(seen, require_gpu=require_gpu)
    if as_json:
        print_json(diagnosis.document())
    else:
        click.echo(diagnosis.text())
    return diagnosis.exit_code

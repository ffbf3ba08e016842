"""gdbproof ci"""

from pathlib import Path

import click

from gdbproof.cli.options import force_option, group, json_option
from gdbproof.cli.output import print_json
from gdbproof.errors import BadInput
from gdbproof.gpu.simulator import DEFAULT_CHIP
from gdbproof.pipelines.generate import DEFAULT_RUNNER, CiOptions, ci, is_unedited
from gdbproof.support import progress
from gdbproof.support.files import MIB, read_bytes, write_atomically


@click.command("ci")
@click.argument("system", type=click.Choice(["salsa", "gitlab", "github"]))
@group(
    "options",
    CiOptions,
    click.argument("recipes", metavar="[RECIPE]...", nargs=-1),
    click.option("--suite", help="The Debian suite to build on. Default: each recipe's."),
    click.option(
        "--runner",
        "runners",
        metavar="LABEL",
        multiple=True,
        help=f"A GPU runner with an engine. Default: {DEFAULT_RUNNER}, or none with salsa or --simulate.",
    ),
    click.option(
        "--host-runner", "host_runners", metavar="LABEL", multiple=True, help="A GPU runner with no engine."
    ),
    click.option(
        "--build-runner", metavar="LABEL", help="Builds, simulates and merges. Default: a shared runner."
    ),
    click.option(
        "--simulate",
        metavar="ARCH[,ARCH]",
        multiple=True,
        help=f"A job on the simulator. Default: {DEFAULT_CHIP}.",
    ),
    click.option("--no-simulate", is_flag=True, help="Have no job on the simulator."),
    click.option(
        "--install",
        "source",
        metavar="PATH_OR_GIT_URL",
        help="Where the jobs get gdbproof. Default: their own repository, or for salsa $GDBPROOF_SOURCE.",
    ),
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="The file to write. Default: print it."
)
@force_option
@json_option
def command(system: str, options: CiOptions, out: Path | None, force: bool, as_json: bool) -> int:
    """Write a pipeline for Salsa, GitLab or GitHub.

    salsa writes jobs to include beside Salsa CI's own pipeline; they verify the packages of its build job.

    gitlab and github write a whole pipeline. It builds each RECIPE once (default: all), verifies it on the
    simulator and on every GPU runner, and merges the reports.
    """
    pipeline = ci(system, options)
    if out:
        if not (force or _may_replace(out)):
            raise BadInput(
                f"{out} would be replaced, and it is not a pipeline as gdbproof wrote it",
                hint="choose another --out, and merge the jobs by hand; --force replaces it",
            )
        write_atomically(out, pipeline.text)
        progress.say(f"wrote {out}")
    if as_json:
        print_json(
            {
                "schema": 1,
                "system": system,
                "path": out,
                "shards": pipeline.folders,
                "pipeline": pipeline.text,
            }
        )
    elif not out:
        click.echo(pipeline.text, nl=False)
    return 0


def _may_replace(path: Path) -> bool:
    if not path.exists():
        return True
    return path.is_file() and (
        not (content := read_bytes(path, "pipeline", 16 * MIB)) or is_unedited(content)
    )

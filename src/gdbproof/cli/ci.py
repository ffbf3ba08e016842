from pathlib import Path

import click

from gdbproof.cli.options import json_option
from gdbproof.cli.output import print_json
from gdbproof.pipelines.plan import Runner, make_plan
from gdbproof.pipelines.render import render
from gdbproof.recipe import recipe_names
from gdbproof.support import progress
from gdbproof.support.files import write_atomically

DEFAULT_RUNNER = "amd-gpu"


@click.command("ci")
@click.argument("system", type=click.Choice(["gitlab", "github"]))
@click.argument("recipes", metavar="[RECIPE]...", nargs=-1)
@click.option(
    "--runner",
    "runners",
    metavar="LABEL",
    multiple=True,
    help=f"A GPU runner that can run containers. Default: {DEFAULT_RUNNER}.",
)
@click.option(
    "--host-runner", "host_runners", metavar="LABEL", multiple=True, help="A GPU runner with no engine."
)
@click.option("--build-runner", metavar="LABEL", help="Builds and merges. Default: a shared runner.")
@click.option(
    "--install",
    "source",
    metavar="PATH_OR_GIT_URL",
    default=".",
    help="Where the jobs get gdbproof. Default: the pipeline's own repository.",
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="The file to write. Default: print it."
)
@json_option
def command(
    system: str,
    recipes: tuple[str, ...],
    runners: tuple[str, ...],
    host_runners: tuple[str, ...],
    build_runner: str | None,
    source: str,
    out: Path | None,
    as_json: bool,
) -> int:
    """Write a pipeline for GitLab (Salsa) or GitHub.

    It builds each RECIPE once (default: all), verifies it on every GPU runner, and merges the reports.
    """

    if not runners and not host_runners:
        runners = (DEFAULT_RUNNER,)
    fleet = [Runner(label, has_engine=True) for label in runners]
    fleet += [Runner(label, has_engine=False) for label in host_runners]
    plan = make_plan(recipes or recipe_names(), fleet, source, build_runner)
    text = render(system, plan)
    if out:
        write_atomically(out, text)
        progress.say(f"wrote {out}")
    if as_json:
        shards = [job.folder for job in plan.verifications]
        print_json({"schema": 1, "system": system, "path": out, "shards": shards, "pipeline": text})
    elif not out:
        click.echo(text, nl=False)
    return 0

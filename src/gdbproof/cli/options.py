"""Options that several commands share. Each group reaches its command as one frozen value."""

import dataclasses
import functools
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from gdbproof.support.archive import Archive
from gdbproof.testbed.options import DEFAULT_TIMEOUT, VerifyOptions
from gdbproof.workspace import Workspace

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


def group(name: str, kind: Any, *options: Decorator) -> Decorator:
    """Give the command these options as its argument `name`, a dataclass `kind`."""
    names = {field.name for field in dataclasses.fields(kind)}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**values: Any) -> Any:
            bundle = kind(**{key: values.pop(key) for key in names & values.keys()})
            return command(**values, **{name: bundle})

        decorated: Command = gathered
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
engine_option = click.option(
    "--engine",
    metavar="URL",
    envvar="GDBPROOF_ENGINE",
    help="unix://, ssh:// or tcp:// address, or 'embedded'. Default: DOCKER_HOST, a local socket, embedded.",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Compiler jobs. Default: what cores and memory allow."
)


@dataclass(frozen=True)
class RunOptions:
    archive: Archive
    out: Path | None
    engine: str | None
    as_json: bool

    def workspace(self, name: str) -> Workspace:

        return Workspace(self.out or Path("out", name), engine=self.engine, archive=self.archive)


run_options = group(
    "run",
    RunOptions,
    click.option("--out", type=NEW_FOLDER, help="Folder for the results. Default: out/NAME."),
    engine_option,
    json_option,
    group(
        "archive",
        Archive,
        click.option(
            "--mirror", metavar="URL", envvar="GDBPROOF_MIRROR", help="Debian mirror. Default: apt's."
        ),
        click.option(
            "--extra-repository",
            "extra_repositories",
            metavar="LINE",
            multiple=True,
            help="An apt source line.",
        ),
        click.option(
            "--extra-repository-key",
            "extra_repository_keys",
            type=FILE,
            multiple=True,
            help="A key to trust.",
        ),
        click.option(
            "--extra-package",
            "extra_packages",
            type=click.Path(exists=True, path_type=Path),
            multiple=True,
            help="A .deb, or a folder of them, that apt may install.",
        ),
        click.option("--allow-expired", is_flag=True, help="Accept an archive that is past its Valid-Until."),
    ),
)


def _words(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(value or ""))
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def comma_separated(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    return () if value is None else tuple(word.strip() for word in value.split(","))


selection_options = (
    click.option(
        "--scenario", "scenarios", type=FOLDER, multiple=True, help="Run this in place of the built-in ones."
    ),
    click.option("-k", "keyword", metavar="EXPR", help="Run only the checks whose ids match, as in pytest."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 86400, min_open=True),
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"Time limit of each check. Default: {DEFAULT_TIMEOUT:g}.",
    ),
)
simulator_options = (
    click.option(
        "--simulate",
        metavar="ARCH[,ARCH]",
        callback=comma_separated,
        help="Use a simulated gfx906, gfx90a or gfx1030. Default: a gfx906 if there is no GPU.",
    ),
    click.option("--no-simulate", is_flag=True, help="If there is no GPU, skip the gpu level."),
)
testbed_options = (
    click.option("--testbed", metavar="host|IMAGE", help="Run on this machine, or in your own image."),
    click.option("--require-gpu", is_flag=True, help="Exit 4 if no GPU can be debugged."),
    click.option("--gpu", "gpus", metavar="INDEX_OR_ARCH", multiple=True, help="The GPU to use."),
    *simulator_options,
    click.option(
        "--container-option",
        "container_options",
        metavar="OPTION",
        multiple=True,
        help="A `docker run` option for the testbed, such as --device=amd.com/gpu=all.",
    ),
)
verify_options = group(
    "checks",
    VerifyOptions,
    *selection_options,
    *testbed_options,
    click.option(
        "--launcher", metavar="CMD", callback=_words, help="Wrap GPU runs in an emulator's command."
    ),
    click.option(
        "--retries", type=click.IntRange(0, 10), default=0, help="Retry a failed gpu check, visibly."
    ),
    click.option("--update-goldens", is_flag=True, help="Write the transcripts as the scenarios' goldens."),
    click.option("--dejagnu", metavar="PATTERN", multiple=True, help="Also run GDB's own tests that match."),
    click.option("--expect", metavar="PACKAGE", multiple=True, help="A package that must have the feature."),
)

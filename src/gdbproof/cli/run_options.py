"""Option groups of the commands that run containers. Each reaches its command as one frozen value."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import click

from gdbproof.checking.options import DEFAULT_TIMEOUT, Selection, VerifyOptions
from gdbproof.cli.options import (
    FILE,
    FOLDER,
    NEW_FOLDER,
    Decorator,
    comma_separated,
    engine_option,
    force_option,
    group,
    json_option,
)
from gdbproof.engine.registry import ImageCache
from gdbproof.gpu.passthrough import parse_options
from gdbproof.gpu.request import GpuRequest
from gdbproof.gpu.simulator import CHIPS, DEFAULT_CHIP, HIGHEST_SEED
from gdbproof.platform import CPUS
from gdbproof.support.archive import Archive
from gdbproof.support.outputs import output_folder
from gdbproof.testbed.provision import TestbedRequest
from gdbproof.workspace import Workspace


@dataclass(frozen=True)
class RunOptions:
    archive: Archive
    out: Path | None
    force: bool
    engine: str | None
    image_cache: str | None
    no_push: bool
    as_json: bool
    arch: str | None = None

    def folder_name(self, name: str) -> str:
        """The NAME of out/NAME. One CPU's results must not replace another's."""
        return f"{name}-{self.arch}" if self.arch and not name.endswith(f"-{self.arch}") else name

    def workspace(self, name: str) -> Workspace:
        outputs = output_folder(self.out, self.folder_name(name), force=self.force)
        images = ImageCache(self.image_cache, may_push=not self.no_push) if self.image_cache else None
        return Workspace(
            outputs.folder,
            force=self.force,
            engine=self.engine,
            arch=self.arch,
            archive=self.archive,
            image_cache=images,
        )


arch_option = click.option(
    "--arch",
    type=click.Choice(CPUS),
    metavar="CPU",
    help="The CPU that GDB is for, such as arm64. Unless it is the engine's own, GDB is cross-built and "
    "runs under qemu-user, where it can debug no program.",
)

run_options = group(
    "run",
    RunOptions,
    click.option("--out", type=NEW_FOLDER, help="Folder for the results. Default: out/NAME."),
    force_option,
    engine_option,
    click.option(
        "--image-cache",
        metavar="REPO",
        envvar="GDBPROOF_IMAGE_CACHE",
        help="Pull images from this repository of your own registry, and push those that it lacks.",
    ),
    click.option("--no-push", is_flag=True, envvar="GDBPROOF_NO_PUSH", help="Only pull from --image-cache."),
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
        click.option(
            "--allow-expired",
            is_flag=True,
            envvar="GDBPROOF_ALLOW_EXPIRED",
            help="Accept an archive that is past its Valid-Until.",
        ),
    ),
)


def _words(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(value or ""))
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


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
dejagnu_option = click.option(
    "--dejagnu", metavar="PATTERN", multiple=True, help="Also run GDB's own tests that match."
)
simulator_options = (
    click.option(
        "--simulate",
        metavar="ARCH[,ARCH]",
        callback=comma_separated,
        help=f"Use a simulated GPU: {', '.join(CHIPS)}. Default: a {DEFAULT_CHIP} if there is no GPU.",
    ),
    click.option(
        "--simulate-seed",
        type=click.IntRange(0, HIGHEST_SEED),
        metavar="N",
        help="Use the simulator, and let it take a real GPU's liberties: the same ones for the same N.",
    ),
    click.option("--no-simulate", is_flag=True, help="If there is no GPU, skip the gpu level."),
)
testbed_options = (
    click.option(
        "--testbed", "testbed_name", metavar="host|IMAGE", help="Run on this machine, or in your own image."
    ),
    click.option("--require-gpu", is_flag=True, help="Exit 4 if no GPU can be debugged."),
    click.option("--gpu", "gpus", metavar="INDEX_OR_ARCH", multiple=True, help="The GPU to use."),
    *simulator_options,
    click.option(
        "--container-option",
        "container",
        callback=lambda context, parameter, values: parse_options(values),
        metavar="OPTION",
        multiple=True,
        help="A `docker run` option for the testbed, such as --device=amd.com/gpu=all.",
    ),
)


def testbed_group(*options: Decorator) -> Decorator:
    """Give the command these options as its argument `testbed`."""
    return group("testbed", TestbedRequest, group("gpu", GpuRequest, *options))


def verification(*options: Decorator) -> Decorator:
    """Give the command these options as its argument `checks`."""
    return group("checks", VerifyOptions, group("selection", Selection, testbed_group(*options)))


verify_options = verification(
    *selection_options,
    *testbed_options,
    click.option(
        "--launcher", metavar="CMD", callback=_words, help="Wrap GPU runs in an emulator's command."
    ),
    click.option(
        "--retries", type=click.IntRange(0, 10), default=0, help="Retry a failed gpu check, visibly."
    ),
    click.option("--update-goldens", is_flag=True, help="Write the transcripts as the scenarios' goldens."),
    click.option(
        "--accept", metavar="CHECK", multiple=True, help="Show this check's failure, and do not fail the run."
    ),
    dejagnu_option,
    click.option("--expect", metavar="PACKAGE", multiple=True, help="A package that must have the feature."),
)

"""Options and types that any command may use. Light commands import this, so it needs only click."""

import dataclasses
import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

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


def comma_separated(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    return () if value is None else tuple(word.strip() for word in value.split(","))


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


# Until their importers have moved to cli.run_options.
if TYPE_CHECKING:
    from gdbproof.cli.run_options import RunOptions as RunOptions
    from gdbproof.cli.run_options import run_options as run_options
    from gdbproof.cli.run_options import selection_options as selection_options
    from gdbproof.cli.run_options import simulator_options as simulator_options
    from gdbproof.cli.run_options import testbed_options as testbed_options
    from gdbproof.cli.run_options import verify_options as verify_options
else:

    def __getattr__(name):
        if name.lower().endswith("options"):
            return getattr(importlib.import_module("gdbproof.cli.run_options"), name)
        raise AttributeError(name)

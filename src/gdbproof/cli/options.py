"""Options and types that any command may use. Light commands import this, so it needs only click."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
force_option = click.option("--force", is_flag=True, help="Replace files that gdbproof did not write.")
engine_option = click.option(
    "--engine",
    metavar="URL",
    envvar="GDBPROOF_ENGINE",
    help="unix://, ssh:// or tcp:// address, or 'embedded'. Default: DOCKER_HOST, a local socket, embedded.",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Compiler jobs. Default: what cores and memory allow."
)

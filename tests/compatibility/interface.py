"""Describes the public interface as JSON. Run it with a release's Python to save that release's."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from gdbproof.cli.commands import cli

SAVED = Path(__file__).with_name("0ef8465").absolute()
# Commands that print JSON and need no engine.
JSON_COMMANDS = {
    "list": [],
    "compare": ["--verbose", SAVED / "sample/transcript.txt", SAVED / "breakpoints/transcript.txt"],
    "explain": [SAVED / "session.log"],
    "report": [SAVED / "run"],
    "ci": ["gitlab"],
    "clean": ["--dry-run"],
    "verify": ["no-such-recipe"],
}


def commands():
    context = click.Context(cli)
    return {
        name: {option: describe_parameter(each) for each in command.params for option in names_of(each)}
        for name in cli.list_commands(context)
        for command in [cli.get_command(context, name)]
    }


def names_of(parameter):
    return parameter.opts if isinstance(parameter, click.Option) else []


def describe_parameter(option):
    return {
        "flag": option.is_flag,
        "repeats": option.multiple,
        "required": option.required,
        "variable": option.envvar,
        "choices": list(getattr(option.type, "choices", ())),
    }


def json_output(command):
    """The command's exit code, and the path of every key that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        argv = [sys.executable, "-m", "gdbproof", command, "--json", *JSON_COMMANDS[command]]
        result = subprocess.run(
            argv, cwd=folder, env=os.environ | {"GDBPROOF_CACHE": folder}, stdout=subprocess.PIPE
        )
    return {"exit_code": result.returncode, "keys": sorted(set(key_paths(json.loads(result.stdout))))}


def key_paths(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from key_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}[]")


if __name__ == "__main__":
    outputs = {command: json_output(command) for command in JSON_COMMANDS}
    print(json.dumps({"commands": commands(), "json": outputs}))

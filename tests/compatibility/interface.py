"""Describes the public interface as JSON. Run it with a release's Python to save that release's."""

import dataclasses
import enum
import importlib
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import msgspec

from gdbproof.cli import cli

WHOLE_MODULES = ("errors", "recipe", "results")
EXPORTS_ONLY = ("engine", "sources", "transcript")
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


def parameters(function):
    """Each is NAME, with * before it if it must be named, and = after it if it is optional."""
    return [
        f"{'*' * (each.kind == each.KEYWORD_ONLY)}{each.name}{'=' * (each.default is not each.empty)}"
        for each in inspect.signature(function).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def describe(name, value):
    """Dotted names, each with its parameters, its value if it is an exit code, or None."""
    if isinstance(value, enum.EnumMeta):
        return {f"{name}.{member.name}": member.value for member in value}
    if inspect.isfunction(value) or inspect.ismethod(value):
        return {name: parameters(value)}
    if not inspect.isclass(value):
        return {name: None}
    found = {name: parameters(value)}
    if dataclasses.is_dataclass(value):
        found |= {f"{name}.{field.name}": None for field in dataclasses.fields(value)}
    inherited = {*dir(Exception), *dir(msgspec.Struct)}
    for member in (each for each in dir(value) if each not in inherited and not each.startswith("_")):
        found |= describe(f"{name}.{member}", getattr(value, member))
    return found


def python_names():
    found = {}
    for name in (*WHOLE_MODULES, *EXPORTS_ONLY):
        module = importlib.import_module(f"gdbproof.{name}")
        source = inspect.getsource(module)
        own = [each for each in vars(module) if any(f"\n{start}" in source for start in definitions(each))]
        for each in module.__all__ if name in EXPORTS_ONLY else own:
            if not each.startswith("_"):
                found |= describe(f"{name}.{each}", getattr(module, each))
    return found


def definitions(name):
    return f"def {name}(", f"class {name}(", f"{name} = ", f"{name}: "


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
    print(json.dumps({"commands": commands(), "python": python_names(), "json": outputs}))

"""Write the manual page and the shells' completions into a folder, from the command line's own definition."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from gdbproof import __version__
from gdbproof.cli.commands import cli

COMPLETIONS = {"gdbproof": BashComplete, "_gdbproof": ZshComplete, "gdbproof.fish": FishComplete}
ENVIRONMENT = {
    "GDBPROOF_CACHE": "The cache's folder. Default: gdbproof in the XDG cache folder.",
    "GDBPROOF_ENGINE": "The default of --engine.",
    "GDBPROOF_MIRROR": "The default of --mirror.",
    "DOCKER_HOST": "The container engine, if --engine names none.",
    "DEBFULLNAME, DEBEMAIL": "The maintainer of packages and debdiffs. Default: git's user.",
}


def roff(text: str) -> str:
    """One line of text; the leading \\& keeps a full stop from being read as a request."""
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def paragraphs(help_text: str) -> Iterator[str]:
    for paragraph in help_text.split("\n\n"):
        lines = [roff(line.strip()) for line in paragraph.splitlines() if line.strip() not in ("", "\b")]
        # click's mark for lines that must not be joined.
        yield from [".PP", ".nf", *lines, ".fi"] if "\b" in paragraph else [".PP", *lines]


def item(term: str, text: str) -> list[str]:
    return [".TP", f"\\fB{roff(term)}\\fR", roff(text)]


def command_section(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command, info_name=name)
    yield f".SS {roff(' '.join([name, *command.collect_usage_pieces(context)]))}"
    yield from paragraphs(command.help or "")
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            yield from item(*record)


def manual() -> Iterator[str]:
    context = click.Context(cli)
    yield f'.TH GDBPROOF 1 "" "gdbproof {__version__}"'
    yield from [".SH NAME", "gdbproof \\- build, package and check GDB with AMD GPU support"]
    yield from [".SH SYNOPSIS", "\\fBgdbproof\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR] [\\fIARGUMENTS\\fR]"]
    yield from [".SH DESCRIPTION", *paragraphs(cli.help or ""), ".SH COMMANDS"]
    for name in cli.list_commands(context):
        command = cli.get_command(context, name)
        assert command
        yield from command_section(name, command)
    yield ".SH ENVIRONMENT"
    for variable, text in ENVIRONMENT.items():
        yield from item(variable, text)
    yield from [".SH SEE ALSO", "\\fBgdb\\fR(1), and the full manual in /usr/share/doc/gdbproof."]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "gdbproof.1").write_text("\n".join(manual()) + "\n", encoding="utf-8")
    for name, shell in COMPLETIONS.items():
        (folder / name).write_text(
            shell(cli, {}, "gdbproof", "_GDBPROOF_COMPLETE").source(), encoding="utf-8"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

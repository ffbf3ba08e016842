"""Options of the commands that build a recipe: build, package and bisect."""

import os
from pathlib import Path

import click

from gdbproof.build.plan import BuildOptions
from gdbproof.cli.options import FILE, group, jobs_option


class SeveralPatches(click.Command):
    """A command in which one --patch may be followed by several files, as `--patch *.patch` gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, surplus, _ = self.make_parser(ctx).parse_args(list(args))
        if not surplus:
            return super().parse_args(ctx, args)
        words: list[str] = []
        for word in args:
            is_file = os.path.isfile(word)  # noqa: PTH113  (Path raises on an overlong name.)
            if words[-2:-1] == ["--patch"] and is_file and not word.endswith((".toml", ".dsc")):
                words.append("--patch")
            words.append(word)
        return super().parse_args(ctx, words)


recipe_options = (
    click.option("--suite", help="The Debian suite to build on. Default: the recipe's."),
    click.option(
        "--dbgapi", metavar="suite|NAME", help="Use the suite's amd-dbgapi, or build this one from source."
    ),
    click.option(
        "--patch",
        "patches",
        type=click.Path(exists=True, path_type=Path),
        multiple=True,
        help="Apply patches (-p1) after the recipe's: files, mail, a quilt series or a folder.",
    ),
    click.option("--pristine", is_flag=True, help="Leave out the recipe's patches."),
    jobs_option,
)
source_options = (
    click.option(
        "--from", "origin", type=click.Choice(["debian", "gnu", "git"]), help="Use this origin alone."
    ),
    click.option("--git", metavar="URL_OR_PATH", help="Build from this repository."),
    click.option("--ref", help="The tag, branch or commit to build. Default: HEAD."),
    click.option("--tarball", type=FILE, help="Build from this release or snapshot tarball."),
)
build_options = group(
    "build",
    BuildOptions,
    click.option(
        "--profile",
        type=click.Choice(["quick", "release"]),
        default="quick",
        help="quick (the default) has every feature, but no optimisation or debug information.",
    ),
    *source_options,
    *recipe_options,
    click.option("--keep", is_flag=True, help="Keep the build tree, for `shell`, even if the cache is full."),
    click.option(
        "--compiler-cache",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Restore the compiler cache from this file, and save it there.",
    ),
)

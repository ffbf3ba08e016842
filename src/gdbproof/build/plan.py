"""The plan of a build: its source, patches, toolchain and configure line. Making one needs no engine."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gdbproof import sources
from gdbproof.build import quick
from gdbproof.build.patches import Patch, choose_patches, digests, patch_adding, read_patches
from gdbproof.build.toolchain import Toolchain, toolchain
from gdbproof.cache import digest
from gdbproof.errors import BadInput
from gdbproof.platform import Platform
from gdbproof.provenance import DbgapiRecord, LeftOut, PatchRecord, Provenance, SourceRecord
from gdbproof.recipe import DbgapiRange, DbgapiRecipe, GitOrigin, Recipe, kind_of, load_dbgapi
from gdbproof.support import progress
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace

Profile = Literal["quick", "release"]
SUITES_DBGAPI = "suite"


@dataclass(frozen=True)
class BuildOptions:
    profile: Profile = "quick"
    suite: str | None = None
    dbgapi: str | None = None
    """SUITES_DBGAPI, or the name of an amd-dbgapi recipe."""
    origin: str | None = None
    git: str | None = None
    ref: str | None = None
    tarball: Path | None = None
    patches: tuple[Path, ...] = ()
    pristine: bool = False
    jobs: int | None = None
    keep: bool = False
    compiler_cache: Path | None = None

    @property
    def replaces_source(self) -> bool:
        """Whether the source is the user's choice, and not the one that the recipe was written for."""
        return bool(self.git or self.ref or self.tarball)


SCRIPTS = quick.FILES | {path.name: path for path in Path(__file__).with_name("scripts").iterdir()}

_FEATURES = (
    "--with-python=/usr/bin/python3",
    "--enable-tui",
    "--enable-gdbserver",
    "--with-curses",
    "--with-expat",
    "--with-lzma",
    "--with-system-readline",
    "--with-system-zlib",
    "--with-separate-debug-dir=/usr/lib/debug",
    # libstdc++ keeps its pretty-printers under the system's data folder.
    "--with-auto-load-dir=$debugdir:$datadir/auto-load:/usr/share/gdb/auto-load",
    "--with-auto-load-safe-path=$debugdir:$datadir/auto-load:/usr/share/gdb/auto-load",
    *(f"--disable-{part}" for part in ("binutils", "gas", "gold", "gprof", "gprofng", "ld", "sim", "gdbtk")),
    "--disable-nls",
    "--disable-shared",
    "--disable-werror",
)
_COMPILER_FLAGS: dict[Profile, str] = {"quick": quick.RECIPE_FLAGS, "release": "-g -O2 -pipe"}
PREFIX = "/opt/gdbproof"


def feature_options(platform: Platform) -> list[str]:
    """The configure options that an artifact and a package have in common."""
    return ["--with-amd-dbgapi=yes", f"--enable-targets={platform.triplet},amdgcn-amd-amdhsa", *_FEATURES]


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    source: sources.Source
    dbgapi_range: DbgapiRange
    patches: tuple[Patch, ...]
    """The recipe's, then the user's, in the order that they are applied."""
    left_out: tuple[LeftOut, ...]
    toolchain: Toolchain
    profile: Profile

    @property
    def gdb_version(self) -> str:
        return self.dbgapi_range.gdb_version

    @property
    def platform(self) -> Platform:
        return self.toolchain.platform

    @property
    def compiler(self) -> str:
        """The compiler of GDB's own C++. GCC compiles the C libraries."""
        return "clang++" if self.profile == "quick" else "g++"

    @property
    def configure(self) -> list[str]:
        flags = _COMPILER_FLAGS[self.profile]
        platform = self.platform
        tools = [f"CC=ccache {platform.tool('gcc')}", f"CXX=ccache {platform.tool('g++')}"]
        settings = [f"CFLAGS={flags}", f"CXXFLAGS={flags}", *tools, "LDFLAGS=-fuse-ld=mold", "MAKEINFO=true"]
        if platform.cross_from:
            settings += [f"--build={platform.native.triplet}", f"--host={platform.triplet}"]
        return [f"--prefix={PREFIX}", *feature_options(platform), *settings, *self.recipe.configure]

    @property
    def environment(self) -> dict[str, str]:
        """For the build scripts, and for the dpkg-shlibdeps that one of them runs."""
        return {
            "GDBPROOF_CXX": self.platform.tool(self.compiler),
            "GDBPROOF_GXX": self.platform.tool("g++"),
            "DEB_HOST_ARCH": self.platform.cpu,
        }

    @property
    def shell_command(self) -> str:
        """What a user types to enter the build tree."""
        arch = f" --arch {self.platform.cpu}" if self.platform.cross_from else ""
        return f"gdbproof shell {self.recipe.name} --build{arch}"

    @property
    def setup(self) -> dict[str, str]:
        """Inputs that force a clean build when changed."""
        dbgapi = self.toolchain.dbgapi
        return {
            "platform": self.platform.key,
            "profile": self.profile,
            "amd-dbgapi": dbgapi.name if dbgapi else self.platform.suite,
            "image": self.toolchain.image.tag,
            "configure options": shlex.join(self.configure),
            "gdbproof's build scripts": digest({name: sha256(path) for name, path in SCRIPTS.items()}),
        }

    @property
    def inputs(self) -> dict[str, str]:
        return {"source": self.source.digest, "patches": digests(self.patches), **self.setup}

    @property
    def provenance(self) -> Provenance:
        """The part that an artifact and a package have in common."""
        return Provenance(
            recipe=self.recipe.name,
            gdb_version=self.gdb_version,
            suite=self.platform.suite,
            cpu=self.platform.cpu,
            cross_from=self.platform.cross_from,
            source=SourceRecord(digest=self.source.digest, **self.source.origin),
            patches=tuple(PatchRecord(patch.name, sha256(patch.content)) for patch in self.patches),
            patches_left_out=self.left_out,
        )

    def dbgapi_record(self, version: str | None) -> DbgapiRecord:
        private = self.toolchain.dbgapi_source
        source = SourceRecord(**private.origin) if private else self.platform.suite
        return DbgapiRecord(version=version, private=private is not None, source=source)


def make_plan(workspace: Workspace, recipe: Recipe, options: BuildOptions) -> Plan:
    recipe_patches = read_patches(map(Path, recipe.patches))
    recipe_patches += tuple(patch_adding(Path(folder)) for folder in recipe.new_files)
    user_patches = read_patches(options.patches)
    platform = workspace.platform(options.suite or recipe.suite)
    platform.require_rocm()
    dbgapi = _choose_dbgapi(recipe, options)
    source = _fetch_source(workspace, recipe, options)
    dbgapi_range = _check_source(workspace, recipe, options, source)
    if dbgapi:
        dbgapi_range.check(dbgapi.version, dbgapi.name)
    if options.pristine:
        patches, left_out = user_patches, tuple(LeftOut(each.name, "--pristine") for each in recipe_patches)
    else:
        patches, left_out = choose_patches(
            workspace.cache, source, recipe_patches, user_patches, optional=options.replaces_source
        )
    tools = toolchain(workspace, platform, dbgapi, recipe.build_depends)
    return Plan(recipe, source, dbgapi_range, patches, left_out, tools, options.profile)


def _choose_dbgapi(recipe: Recipe, options: BuildOptions) -> DbgapiRecipe | None:
    # The recipe's choice holds for its own suite only: another suite's library may be new enough.
    name = options.dbgapi or (recipe.dbgapi.source if options.suite in (None, recipe.suite) else None)
    return load_dbgapi(name) if name and name != SUITES_DBGAPI else None


def _fetch_source(workspace: Workspace, recipe: Recipe, options: BuildOptions) -> sources.Source:
    if options.tarball:
        if options.git or options.ref or options.origin:
            raise BadInput("--tarball cannot go with --from, --git or --ref", hint="name one source")
        return sources.from_tarball(workspace.cache, options.tarball)
    git_origin = next((origin for origin in recipe.origins if isinstance(origin, GitOrigin)), None)
    if options.git or options.ref:
        if options.origin not in (None, "git"):
            raise BadInput(f"--from {options.origin} cannot go with --git or --ref", hint="leave one out")
        if not (location := options.git or (git_origin and git_origin.url)):
            raise BadInput(f"{recipe.name} has no git origin for --ref", hint="name a repository with --git")
        return sources.from_git(workspace.cache, location, options.ref or "HEAD")
    origins = [origin for origin in recipe.origins if options.origin in (None, kind_of(origin))]
    if not origins:
        kinds = ", ".join(dict.fromkeys(map(kind_of, recipe.origins)))
        raise BadInput(f"{recipe.name} has no {options.origin} origin", hint=f"give --from one of: {kinds}")
    return sources.from_origins(workspace, f"GDB {recipe.version}", origins, options.suite or recipe.suite)


def _check_source(
    workspace: Workspace, recipe: Recipe, options: BuildOptions, source: sources.Source
) -> DbgapiRange:
    """Refuse or warn of a source that the recipe does not expect. Returns the amd-dbgapi that it needs."""
    facts = sources.read_facts(workspace.cache, source)
    if facts.version != recipe.version:
        progress.warn(
            f"this source is GDB {facts.version}, not {recipe.version}; it is reported as {facts.version}"
        )
    if not facts.dbgapi_at_least:
        raise BadInput(f"GDB {facts.version} predates AMD GPU support", hint="build GDB 14 or later")
    uncommitted = options.git and os.path.isdir(f"{options.git}/debian/patches")  # noqa: PTH112  (A long URL.)
    if facts.has_debian_patches or uncommitted:
        progress.warn(
            "this source has debian/patches, which are not applied; "
            "`gdbproof package PATH` builds a tree with its own rules and patches"
        )
    return DbgapiRange.known_for(facts.version, recipe, configure_needs=facts.dbgapi_at_least)

"""Building the patched gdb with Debian's own rules, and before it an amd-dbgapi if the suite needs one."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gdbproof import sources
from gdbproof.cache import Inputs
from gdbproof.cleaning.sweep import keep_within_limit
from gdbproof.containers import images
from gdbproof.containers.jobs import job_count
from gdbproof.deb.debdiff.proposal import Proposal
from gdbproof.deb.debdiff.source import PackagingFile, write_packaging
from gdbproof.deb.dpkgbuild import BuildSettings, SourceTree, build_packages, builder_image
from gdbproof.deb.templates import render
from gdbproof.platform import Platform
from gdbproof.recipe import dbgapi_names, load_dbgapi, version_key
from gdbproof.support import progress
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace

DEBDIFF = "debdiff"
_KIND = "debian-packages"
_USER_SETTING = re.compile(r"DEB_BUILD_(OPTIONS|PROFILES)|DEB_[A-Z]+FLAGS_(SET|STRIP|APPEND|PREPEND)")
# The packages for all architectures, gdb-source and gdb-minimal, hold no GDB.
_ARGUMENTS = ("--build=source,any", "-sa")


def build_environment() -> dict[str, str]:
    """The user's settings for dpkg-buildpackage."""
    given = {name: value for name, value in sorted(os.environ.items()) if _USER_SETTING.fullmatch(name)}
    return {"DEB_BUILD_OPTIONS": "nocheck", **given}


@dataclass(frozen=True)
class Builder:
    """Each result is cached by its inputs, so that a fault in a later step never costs a compile."""

    workspace: Workspace
    proposal: Proposal
    suite: str
    jobs: int | None

    def dbgapi(self) -> Path:
        """The folder of amd-dbgapi's packages, under the names that Debian gives them."""
        recipe = max(map(load_dbgapi, dbgapi_names()), key=lambda each: version_key(each.version))
        source = sources.from_origins(self.workspace, recipe.name, recipe.origins, self.suite)
        name, _, release = recipe.name.rpartition("-")
        change = self.proposal.change
        # The version sorts below any that Debian will give this release.
        values = {"version": f"{release}-0local1", "maintainer": change.author}
        values["architectures"] = " ".join(change.architectures)

        def packaging(date: str) -> dict[str, PackagingFile]:
            texts = render("dbgapi", **values, date=date)
            return {f"debian/{n}": PackagingFile(text.encode(), n == "rules") for n, text in texts.items()}

        def make(folder: Path) -> None:
            tarballs = {f"{name}_{release}.orig.tar{source.tarball.suffix}": source.tarball}
            self._build(packaging(change.date), tarballs, (), "dbgapi", folder)

        inputs = {"source": source.digest, **_digests(packaging(date=""))}
        return self.workspace.cache.get(_KIND, f"packages of {recipe.name}", self._inputs(inputs), make)

    def gdb(self, extra_packages: Sequence[Path]) -> Path:
        """The folder of gdb's packages, which also has the debdiff that they were built with."""
        proposal = self.proposal
        title = f"packages of gdb {proposal.source.version} with the debdiff"

        def make(folder: Path) -> None:
            self._build(proposal.packaging, proposal.source.tarballs, extra_packages, "gdb", folder)
            proposal.write(folder / DEBDIFF)

        # Only the date of the changelog's entry differs from one run to the next.
        inputs = self._inputs(
            {
                DEBDIFF: sha256(proposal.debdiff.replace(proposal.change.date, "").encode()),
                **_digests(proposal.source.packaging),
                **{path.name: sha256(path) for path in (*proposal.source.tarballs.values(), *extra_packages)},
            }
        )
        if folder := self.workspace.cache.find(_KIND, inputs):
            progress.say(f"the {title} are cached: nothing to compile")
            return folder
        folder = self.workspace.cache.get(_KIND, title, inputs, make)
        keep_within_limit(self.workspace)
        return folder

    def _inputs(self, own: Inputs) -> Inputs:
        suite = images.platform_image(Platform(self.suite), self.workspace.archive)
        return {"suite": suite.tag, "arguments": " ".join(_ARGUMENTS), **build_environment(), **own}

    def _build(
        self,
        packaging: Mapping[str, PackagingFile],
        tarballs: Mapping[str, Path],
        extra_packages: Sequence[Path],
        name: str,
        destination: Path,
    ) -> None:
        workspace, env = self.workspace, build_environment()
        with tempfile.TemporaryDirectory(dir=destination) as folder:
            write_packaging(Path(folder), packaging)
            tree = SourceTree(Path(folder), tarballs)
            profiles = env.get("DEB_BUILD_PROFILES", "").split()
            image = builder_image(
                tree, self.suite, workspace.archive, profiles=profiles, extra_packages=extra_packages
            )
            # Debian's rules build GDB twice, in two folders, and most objects are the same in both.
            env["CCACHE_NOHASHDIR"] = "1"
            jobs = self.jobs or self._job_count(image)
            settings = BuildSettings(jobs, _ARGUMENTS, env, ccache=True, log_name=f"build-{name}")
            build_packages(workspace, tree, image, settings, destination)

    def _job_count(self, image: images.Image) -> int:
        with self.workspace.engine.container(images.ensure(self.workspace, image)) as container:
            return job_count(container)


def _digests(packaging: Mapping[str, PackagingFile]) -> Inputs:
    return {name: sha256(file.content) for name, file in packaging.items()}

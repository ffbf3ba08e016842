"""From a recipe to Debian packages, each build kept in the cache by its inputs."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from gdbproof.build.plan import Plan
from gdbproof.build.toolchain import installed_dbgapi
from gdbproof.cache import digest
from gdbproof.containers import images
from gdbproof.containers.jobs import job_count
from gdbproof.deb.dpkgbuild import BuildSettings, SourceTree, build_packages, builder_image
from gdbproof.deb.lifecycle import check_lifecycle
from gdbproof.deb.lintian import check_lintian
from gdbproof.deb.reproducible import check_reproducible
from gdbproof.results import Check
from gdbproof.support import progress
from gdbproof.support.changesfile import read_changes
from gdbproof.support.debfile import read_deb
from gdbproof.workspace import Workspace

KIND = "packages"
_USUAL = BuildSettings(ccache=True, log_name="package")
_FIRST = BuildSettings(folder="/build/first", env={"TZ": "UTC"}, log_name="package-first")
_SECOND = BuildSettings(folder="/build/second/elsewhere", env={"TZ": "EAST-14"}, log_name="package-second")


@dataclass(frozen=True)
class Release:
    changes: Path
    """In the output folder, with all that it lists."""
    files: tuple[Path, ...]
    checks: tuple[Check, ...]

    @property
    def installs(self) -> bool:
        return any(check.id == "package/install" and check.status == "passed" for check in self.checks)


@dataclass(frozen=True)
class _Builder:
    workspace: Workspace
    plan: Plan
    tree: SourceTree
    jobs: int | None

    @property
    def image(self) -> images.Image:
        return builder_image(self.tree, self.plan.toolchain.platform.suite, self.workspace.archive)

    def inputs(self, settings: BuildSettings) -> dict[str, str]:
        return {"source": digest(self.tree.inputs), "image": self.image.tag, "folder": settings.folder}

    def cached(self, settings: BuildSettings) -> Path | None:
        if folder := self.workspace.cache.find(KIND, self.inputs(settings)):
            progress.say(f"the packages built in {settings.folder} are cached: nothing to compile")
            return next(folder.glob("*.changes"))
        return None

    def build(self, settings: BuildSettings) -> Path:
        def make(folder: Path) -> None:
            with self.workspace.engine.container(images.ensure(self.workspace, self.image)) as container:
                if not self.plan.toolchain.dbgapi:
                    self.plan.dbgapi_range.check(
                        installed_dbgapi(container), self.plan.toolchain.platform.suite
                    )
                jobs = self.jobs or job_count(container)
            build_packages(self.workspace, self.tree, self.image, replace(settings, jobs=jobs), folder)

        title = f"packages of {self.tree.changelog.package} {self.tree.changelog.version}"
        return self.cached(settings) or next(
            self.workspace.cache.get(KIND, title, self.inputs(settings), make).glob("*.changes")
        )


def make_release(
    workspace: Workspace, plan: Plan, tree: SourceTree, *, reproducible: bool, jobs: int | None
) -> Release:
    """Build the packages, put them in the output folder, and check them as packages."""
    builder, suite = _Builder(workspace, plan, tree, jobs), plan.toolchain.platform.suite
    built = builder.build(_FIRST) if reproducible else builder.cached(_FIRST) or builder.build(_USUAL)
    changes, *files = _publish(built, workspace.out)
    comparison = [check_reproducible(built, builder.build(_SECOND))] if reproducible else []
    debs = [read_deb(file) for file in files if file.suffix == ".deb"]
    checks = [
        check_lintian(workspace, changes, suite),
        *check_lifecycle(workspace, sorted(debs, key=lambda deb: deb.is_debug_symbols), suite),
        *comparison,
    ]
    return Release(changes, (changes, *files), tuple(checks))


def _publish(changes: Path, out: Path) -> list[Path]:
    """The .changes file is copied last, so it never vouches for a part of a copy."""
    out.mkdir(parents=True, exist_ok=True)
    files = [Path(shutil.copyfile(file, out / file.name)) for file in read_changes(changes)]
    return [Path(shutil.copyfile(changes, out / changes.name)), *files]

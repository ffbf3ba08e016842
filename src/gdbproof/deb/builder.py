"""Building as sbuild does: a tree gives a source package, and that gives the binary packages.

Both steps run in a fresh container with only the declared build dependencies and no network, and are cached
by their inputs. A release build is a clean one, but for ccache. A quick one also reuses autoconf's cache and
its last tree.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from debian.deb822 import Deb822, Dsc

from gdbproof.build import quick
from gdbproof.build.plan import Profile
from gdbproof.build.toolchain import job_count
from gdbproof.build.tree import CCACHE_ENVIRONMENT
from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.containers import images
from gdbproof.containers.apt import repository_files
from gdbproof.deb import kept
from gdbproof.deb.kept import FOLDER
from gdbproof.deb.source import SOURCE_CHANGES, SourcePackage, read_source_package, source_failure
from gdbproof.deb.tree import UNPACK_TREE, PackagingTree
from gdbproof.engine import ContainerOptions
from gdbproof.errors import BadInput, BuildFailed, GdbproofError, NotReady
from gdbproof.platform import Platform
from gdbproof.support import progress
from gdbproof.support.debfile import BUILD_DEPENDS, DEPENDS, related_packages, relations
from gdbproof.support.files import sha256
from gdbproof.support.logs import errors_in_log
from gdbproof.support.machine import Completed, Machine
from gdbproof.workspace import Log, Workspace

_LOCAL_CHANGES = "local-changes"
_PATH = "/usr/lib/ccache:/usr/sbin:/usr/bin:/sbin:/bin"
# Debian's rules build GDB in two folders, and put the package's version in config.h. ccache's default mode
# compares the preprocessed source, so most objects survive both.
_CCACHE = {"PATH": _PATH, "CCACHE_NOHASHDIR": "1", **CCACHE_ENVIRONMENT}
_SECOND_BUILD = {"CCACHE_DIR": "/tmp/empty", "TZ": "EAST-14"}
_FILES_IN_PATCHES = r"""find "$1" -type f -exec sed -n 's|^+++ [^/]*/\([^\t]*\).*|\1|p' {} +"""
_UNMET = re.compile(r"Depends: |Conflicts: |Breaks: |Problem parsing dependency|Unable to get build-dep")
_USER_VARIABLE = re.compile(r"DEB_BUILD_(OPTIONS|PROFILES)|DEB_[A-Z]+FLAGS_(SET|STRIP|APPEND|PREPEND)")


@dataclass(frozen=True)
class BuildSettings:
    """What dpkg-buildpackage is told: the profile, and the user's own DEB_* variables."""

    parts: str = "full"
    """The value of dpkg-buildpackage's --build."""
    env: Mapping[str, str] = field(default_factory=dict)
    quick: bool = False

    @property
    def build_profiles(self) -> list[str]:
        return self.env.get("DEB_BUILD_PROFILES", "").split()

    def for_cross_build(self, cpu: str) -> "BuildSettings":
        """As sbuild --host has them."""
        added = {"DEB_BUILD_OPTIONS": ["nocheck"], "DEB_BUILD_PROFILES": ["cross", "nocheck"]}
        env = {name: " ".join(dict.fromkeys(self.env.get(name, "").split() + added[name])) for name in added}
        site = {"CONFIG_SITE": f"/etc/dpkg-cross/cross-config.{cpu}"}
        return replace(self, parts="any", env={**self.env, **env, **site})


def profile_settings(profile: Profile, tree: PackagingTree) -> BuildSettings:
    users = {name: value for name, value in sorted(os.environ.items()) if _USER_VARIABLE.fullmatch(name)}
    if profile == "release":
        return BuildSettings("full", users)
    joined = {name: f"{words} {users.get(name, '')}".strip() for name, words in quick.PACKAGE_OPTIONS.items()}
    # gdb-source takes minutes to compress, and holds no GDB.
    parts = "binary" if _needs_arch_all(tree) else "any"
    return BuildSettings(parts, users | joined | quick.PACKAGE_COMPRESSION, quick=True)


def _needs_arch_all(tree: PackagingTree) -> bool:
    """Whether a package for one architecture depends on one of the tree's packages for all."""
    for_all = {each.get("Package") for each in tree.control[1:] if each.get("Architecture") == "all"}
    others = [each for each in tree.control[1:] if each.get("Package") not in for_all]
    return not others or any(for_all & related_packages(each, *DEPENDS) for each in others)


@dataclass(frozen=True)
class _Session:
    """A build container, with its log."""

    machine: Machine
    log: Log
    env: Mapping[str, str]

    def run(self, *argv: str, cwd: str = FOLDER) -> Completed:
        return self.machine.run(argv, cwd=cwd, env=self.env, watch=self.log.write)

    def dpkg_source(self, *arguments: str) -> None:
        if not (result := self.run("dpkg-source", *arguments)).ok:
            raise source_failure("dpkg-source refuses the source", result.output, self.log.path)

    def lines(self, script: str, *arguments: str, cwd: str = FOLDER) -> list[str]:
        """The lines of a shell script's standard output. Its errors are ignored."""
        argv = ["sh", "-c", f"{script} 2>/dev/null", "sh", *arguments]
        return self.machine.run(argv, cwd=cwd).output.splitlines()

    def collect(self, pattern: str, destination: Path) -> None:
        """Copy out the one .dsc or .changes file, and all that it lists."""
        (name,) = self.lines(f"ls {pattern}")
        self.machine.get(f"{FOLDER}/{name}", destination / name)
        for entry in Dsc((destination / name).read_bytes())["Checksums-Sha256"]:
            listed = Path(entry["name"]).name
            self.machine.get(f"{FOLDER}/{listed}", destination / listed)


@dataclass(frozen=True)
class Builder:
    workspace: Workspace
    platform: Platform
    settings: BuildSettings
    jobs: int | None = None
    extra_packages: Sequence[Path] = ()
    """.deb files that may supply build dependencies."""

    @property
    def effective_settings(self) -> BuildSettings:
        return self.settings.for_cross_build(self.platform.cpu) if self.platform.cross_from else self.settings

    def image(self, control: Deb822) -> images.Image:
        """Today's suite with build-essential and the build dependencies of a debian/control or a .dsc."""
        image = images.platform_image(self.platform, self.workspace.archive)
        image = images.derive("packages", image, packages=["build-essential", "ccache"])
        if self.settings.quick:
            image = images.derive("quick-tools", image)
        image = images.upgraded(self.workspace, self.platform, image)
        if self.platform.cross_from:
            image = images.derive("cross-compiler", image, platform=self.platform, quick=self.settings.quick)
        if self.extra_packages:
            files = repository_files(self.extra_packages)
            image = images.derive("local-packages", image, files=files, network=False, repository="build")
        # Normalised, so that a tree and its .dsc share the image, whatever else changes in debian/control.
        names = (*BUILD_DEPENDS, *(name.replace("Depends", "Conflicts") for name in BUILD_DEPENDS))
        fields = {name: ", ".join(sorted(relations(control, name))) for name in names if name in control}
        files = {"control": Deb822({"Source": "build-dependencies", **fields}).dump().encode()}
        profiles = self.effective_settings.build_profiles
        return images.derive(
            "build-dependencies", image, files=files, profiles=profiles, platform=self.platform
        )

    def ensure_image(self, control: Deb822) -> str:
        image = self.image(control)
        assert isinstance(image, images.DerivedImage)
        images.ensure(self.workspace, image.parent)
        try:
            return images.ensure(self.workspace, image)
        except NotReady as error:
            if not _UNMET.search(error.message):
                raise
            raise BuildFailed(
                f"a build dependency is unmet in {self.platform.suite}:\n" + error.message.partition("\n")[2],
                hint="mend Build-Depends, supply the package with --extra-package, or use another --suite",
                log=error.log,
            ) from error

    def source_package(self, tree: PackagingTree, tarballs: Mapping[str, Path]) -> SourcePackage:
        """Apply the patches, run `debian/rules clean`, and pack the result with dpkg-source."""
        if self.platform.cross_from:  # Every CPU gets the same one.
            return replace(self, platform=self.platform.native).source_package(tree, tarballs)
        folder = f"{tree.name}-{tree.version.upstream_version}"

        def make(entry: Path) -> None:
            title = f"making the source package of {tree.title}"
            with self._session(tree.control[0], title, f"source-{tree.name}") as session:
                session.machine.put(FOLDER, {"tree.tar": snapshot, "unpack-tree.sh": UNPACK_TREE, **tarballs})
                if not session.run("sh", "unpack-tree.sh", folder).ok:
                    raise source_failure(
                        "cannot unpack the orig tarball", errors_in_log(session.log.path), session.log.path
                    )
                changed = _pack(session, tree, folder)
                (entry / _LOCAL_CHANGES).write_text("\n".join(changed), encoding="utf-8")
                session.collect("*.dsc", entry)

        with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
            snapshot = Path(scratch, "tree.tar")
            tree.write_tar(snapshot, leave_out=self.workspace.out)
            inputs = {name: sha256(path) for name, path in {"tree": snapshot, **tarballs}.items()}
            inputs |= {"script": sha256(UNPACK_TREE), **self._inputs(tree.control[0])}
            entry = self.workspace.cache.get("source-package", f"source of {tree.title}", inputs, make)
        if changed := (entry / _LOCAL_CHANGES).read_text(encoding="utf-8").splitlines():
            progress.warn(
                f"the tree differs from the orig tarball and debian/patches in {_some(changed)}. That is "
                "built too, but an upload needs it as a patch: dpkg-source --commit"
            )
        return read_source_package(next(entry.glob("*.dsc")))

    def build(self, source: SourcePackage, *, again: bool = False) -> Path:
        """The .changes file of the build, in the cache.

        `again` gives a second build to compare with: in another folder and time zone, and reusing nothing.
        """
        # The folder's name stays the same across Debian revisions, as ccache needs.
        folder = "second-build" if again else f"{source.name}-{source.version.upstream_version}"
        title = f"packages of {source.title}{' for comparison' if again else ''}"
        log_name = f"{'rebuild' if again else 'build'}-{source.name}"

        inputs = self._inputs(source.fields)
        inputs |= {"source": source.digest, "parts": self.effective_settings.parts, "folder": folder}
        if self.settings.quick:
            inputs["scripts"] = quick.scripts_digest()
        volume = kept.volume_purpose(source, self.platform) if self.settings.quick and not again else None

        def make(entry: Path) -> None:
            with self._session(
                source.fields, f"building the {title}", log_name, compiles=True, volume=volume
            ) as session:
                if volume:
                    built = self._build_in_kept_tree(session, source, folder, kept.setup_of(source, inputs))
                else:
                    built = self._build_package(session, source, folder, again=again)
                if not built.ok:
                    raise _build_failure(f"the {title} did not build", session.log.path)
                session.collect("*.changes", entry)
                if not (self.settings.quick or self.platform.cross_from):
                    _write_source_changes(session, source, f"{FOLDER}/{folder}", entry)
                if not (entry / source.dsc_name).exists():  # --dejagnu needs it after a binary build too.
                    session.collect("*.dsc", entry)

        cache = self.workspace.cache
        if entry := cache.find("packages", inputs):
            progress.say(f"the {title} are cached: nothing to compile")
        found = (entry or cache.get("packages", title, inputs, make)).glob("*.changes")
        return next(path for path in found if not path.name.endswith(SOURCE_CHANGES))

    def _build_in_kept_tree(
        self, session: _Session, source: SourcePackage, folder: str, setup: str
    ) -> Completed:
        tree = kept.KeptTree(session.machine, folder, setup)
        tree.set_aside()
        built = self._build_package(session, source, folder, kept.HOOK)
        if tree.is_in_doubt(built):
            session.log.write("gdbproof: these rules may not suit a kept tree; building afresh\n")
            tree.set_aside()
            built = self._build_package(session, source, folder, kept.HOOK)
        if built.ok:
            tree.keep()
        return built

    def _build_package(
        self, session: _Session, source: SourcePackage, folder: str, *options: str, again: bool = False
    ) -> Completed:
        machine, env = session.machine, {**session.env, **(_SECOND_BUILD if again else {})}
        machine.put(FOLDER, source.files)
        session.dpkg_source("--no-check", "--extract", source.dsc_name, folder)
        inside = f"{FOLDER}/{folder}"
        argv = ["dpkg-buildpackage", "--no-sign", "-sa", f"--build={self.effective_settings.parts}", *options]
        if self.platform.cross_from:
            argv.append(f"--host-arch={self.platform.cpu}")
        if self.settings.quick:
            env |= quick.prepare_package_build(machine, self.platform, inside, _PATH)
            argv.append("--changes-option=-DDistribution=UNRELEASED")  # dput and the archive refuse it.
        built = replace(session, env=env).run(*argv, f"--jobs={self.jobs or job_count(machine)}", cwd=inside)
        if built.ok and self.settings.quick:
            quick.save_autoconf_cache(machine, env["CCACHE_DIR"])
        return built

    def _inputs(self, control: Deb822) -> dict[str, str]:
        return {
            "platform": self.platform.key,
            "image": self.image(control).tag,
            **self.effective_settings.env,
        }

    @contextmanager
    def _session(
        self, control: Deb822, title: str, log_name: str, *, compiles: bool = False, volume: str | None = None
    ) -> Iterator[_Session]:
        """`volume` is the purpose of a volume to build in."""
        engine, tag = self.workspace.engine, self.ensure_image(control)
        volumes = {_CCACHE["CCACHE_DIR"]: engine.volume("ccache")}
        volumes |= {FOLDER: engine.volume(volume)} if volume else {}
        with (
            self.workspace.cache.lock(volume, f"the build {volume}") if volume else nullcontext(),
            engine.container(tag, ContainerOptions(volumes=volumes)) as container,
            self.workspace.step(title, log_name, compiles=compiles) as log,
        ):
            env = {"LC_ALL": "C.UTF-8", **_CCACHE, **self.effective_settings.env}
            yield _Session(container, log, env)


def _write_source_changes(session: _Session, source: SourcePackage, folder: str, entry: Path) -> None:
    """For a source-only upload, as sbuild --source-only-changes writes it."""
    name = source.dsc_name.removesuffix(".dsc") + SOURCE_CHANGES
    if not session.run("dpkg-genchanges", "--build=source", f"-O../{name}", cwd=folder).ok:
        raise _build_failure(f"dpkg-genchanges fails for {source.title}", session.log.path)
    session.collect(name, entry)


def _pack(session: _Session, tree: PackagingTree, folder: str) -> list[str]:
    """Make the .dsc. Returns the upstream files with changes that no patch has, which it commits as one."""
    inside = f"{FOLDER}/{folder}"
    quilt_backups = session.lines("find .pc -mindepth 2 -type f", cwd=inside)
    session.dpkg_source("--before-build", folder)
    if not session.run("dpkg-buildpackage", "--rules-target=clean", cwd=inside).ok:
        raise _build_failure(f"`debian/rules clean` fails in {tree.title}", session.log.path)
    if tree.is_native:
        session.dpkg_source("--build", folder)
        return []
    # dpkg-source applies nothing to a tree that has its patches applied without quilt.
    came_applied = quilt_backups or not session.lines("cat .pc/applied-patches", cwd=inside)
    patched = set(session.lines(_FILES_IN_PATCHES, "debian/patches", cwd=inside))
    session.dpkg_source("--auto-commit", "--include-binaries", "--build", folder)
    changed = session.lines(_FILES_IN_PATCHES, f"debian/patches/debian-changes-{tree.version}", cwd=inside)
    # A difference may mean that a patch was edited after it was applied. Committing it would undo the edit.
    unclear = [
        name
        for name in changed
        if name in patched or any(each.endswith(f"/{name}") for each in quilt_backups)
    ]
    if came_applied and unclear:
        raise BadInput(
            f"the tree's applied patches and debian/patches disagree about {_some(unclear)}",
            hint="if you edited the file, run `quilt refresh`; if the patch, `quilt pop -a -f`",
            log=session.log.path,
        )
    return changed


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more files" if len(names) > 3 else "")


def _build_failure(problem: str, log: Path) -> GdbproofError:
    message = f"{problem}:\n{errors_in_log(log)}"
    if lacks_disk_or_memory(log.read_text(encoding="utf-8")):
        hint = "the machine is at fault, not the source: free disk or memory, or pass a lower --jobs"
        return NotReady(message, hint=hint, log=log)
    return BuildFailed(message, hint="the log has the whole build; mend the first error in it", log=log)

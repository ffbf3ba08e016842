"""Getting source from a recipe's origins, a git repository or a file, and reading which GDB it is."""

import lzma
import re
import shutil
import tarfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import msgspec

from gdbproof.cache import Cache, Inputs
from gdbproof.containers import images
from gdbproof.errors import BadInput, NotReady
from gdbproof.recipe import DebianOrigin, GitOrigin, Origin, kind_of
from gdbproof.sources import git
from gdbproof.support import progress
from gdbproof.support.download import SIZE_LIMIT, FetchFailed, download
from gdbproof.support.files import GIB, MIB, check_file, sha256
from gdbproof.support.tarballs import checked_members
from gdbproof.workspace import Workspace

KIND = "source"
UNPACKED_LIMIT = 8 * GIB
MEMBER_LIMIT = 1_000_000
_WANTED = _VERSION, _CONFIGURE, _SERIES = "gdb/version.in", "gdb/configure.ac", "debian/patches/series"


@dataclass(frozen=True)
class Source:
    tarball: Path
    """Compressed in whatever way its suffix says."""
    digest: str
    """sha256:HEX of a tarball, or git:COMMIT."""
    origin: dict[str, str]
    """Where it came from, for the provenance."""

    @classmethod
    def read(cls, folder: Path) -> "Source":
        origin = msgspec.json.decode((folder / "origin.json").read_bytes(), type=dict[str, str])
        digest = f"git:{origin['commit']}" if "commit" in origin else f"sha256:{origin['sha256']}"
        return cls(next(folder.glob("source.tar*")), digest, origin)


def from_origins(workspace: Workspace, title: str, origins: Sequence[Origin], suite: str) -> Source:
    """Try the origins in order, unless one of them is cached. `suite` helps to find a Debian mirror."""
    for origin in origins:
        if folder := workspace.cache.find(KIND, _identity(origin)):
            return Source.read(folder)
    tried: list[str] = []
    for origin in origins:
        for url in _addresses(workspace, origin, suite):
            if tried:
                progress.warn(f"{tried[-1]}; trying the next origin")
            try:
                return _fetch(workspace.cache, title, origin, url)
            except FetchFailed as error:
                tried.append(f"{kind_of(origin)}: {git.shown(url)}: {error}")
    own = ", or build your own copy of GDB: --tarball FILE, or --git PATH --ref REF" if "GDB" in title else ""
    raise NotReady(
        "\n".join([f"no origin has {title}; tried", *tried]),
        hint=f"check the network, or name another Debian mirror with --mirror{own}",
    )


def _addresses(workspace: Workspace, origin: Origin, suite: str) -> tuple[str, ...]:
    if isinstance(origin, DebianOrigin):
        return (f"{images.pool_mirror(workspace, workspace.platform(suite))}/{origin.path}",)
    return (origin.url,) if isinstance(origin, GitOrigin) else (origin.url, *origin.mirrors)


def from_git(cache: Cache, location: str, ref: str) -> Source:
    """The commit that `ref` is now, in a local or a remote repository."""
    if not git.is_url(location):
        repository = git.local_repository(location)
        return _from_commit(cache, repository, repository.require_commit(ref), str(repository.path), ref)
    try:
        with git.fetched(cache, location, ref) as (repository, commit):
            return _from_commit(cache, repository, commit, location, ref)
    except FetchFailed as error:
        raise NotReady(
            f"cannot fetch {git.shown(location)}: {error}", hint="check the address and the network"
        ) from error


def from_tarball(cache: Cache, path: Path) -> Source:
    """A release or a snapshot in a file. It is cached like a download, so `--dejagnu` finds it later."""
    check_file(path, "source tarball", SIZE_LIMIT)
    pin = {"sha256": sha256(path)}
    origin = {"kind": "tarball", "url": path.resolve().as_uri(), **pin}

    def copy(folder: Path) -> None:
        shutil.copyfile(path, folder / _tarball_name(path.name))
        (folder / "origin.json").write_bytes(msgspec.json.encode(origin))

    return replace(Source.read(cache.get(KIND, "source tarball", pin, copy)), origin=origin)


def _tarball_name(original: str) -> str:
    suffix = Path(original).suffix.replace(".tgz", ".gz")
    return f"source.tar{suffix if suffix in ('.xz', '.bz2', '.gz') else ''}"


def _from_commit(cache: Cache, repository: git.Repository, commit: str, url: str, ref: str) -> Source:
    def export(folder: Path) -> None:
        with progress.step(f"exporting commit {commit[:12]}"):
            repository.export(commit, folder / "source.tar.gz")

    folder = cache.get(KIND, f"commit {commit[:12]}", {"commit": commit}, export)
    origin = {"kind": "git", "url": git.shown(url), "ref": ref, "commit": commit}
    return Source(folder / "source.tar.gz", f"git:{commit}", origin)


def _identity(origin: Origin) -> Inputs:
    if isinstance(origin, GitOrigin):
        return {"url": git.shown(origin.url), "tag": origin.tag}
    return {"sha256": origin.sha256.lower()}


def _fetch(cache: Cache, title: str, origin: Origin, url: str) -> Source:
    def fill(folder: Path) -> None:
        if isinstance(origin, GitOrigin):
            try:
                with git.fetched(cache, url, origin.tag) as (repository, commit):
                    repository.export(commit, folder / "source.tar.gz")
            except BadInput as error:
                raise FetchFailed(error.message) from error
            pin = {"ref": origin.tag, "commit": commit}
        else:
            tarball = folder / _tarball_name(url)
            download(url, tarball)
            pin = {"sha256": _verified(tarball, url, origin.sha256.lower())}
        (folder / "origin.json").write_bytes(
            msgspec.json.encode({"kind": kind_of(origin), "url": git.shown(url), **pin})
        )

    return Source.read(cache.get(KIND, title, _identity(origin), fill))


def _verified(tarball: Path, url: str, expected: str) -> str:
    # No other origin is tried, because the user must hear of a mismatch.
    if (actual := sha256(tarball)) != expected:
        raise BadInput(
            f"wrong checksum for {url}\nthe recipe has sha256 {expected}\nthe file has   sha256 {actual}",
            hint="if the recipe is right, do not trust this file: choose another with --from or --mirror",
        )
    return actual


class GdbFacts(msgspec.Struct, frozen=True):
    version: str
    dbgapi_at_least: str | None
    """What its configure asks for; None if this GDB predates the feature."""
    has_debian_patches: bool = False


def read_facts(cache: Cache, source: Source) -> GdbFacts:
    """Check that the tarball is GDB and safe to unpack, and read its facts, which are cached."""

    def record(folder: Path) -> None:
        (folder / "facts.json").write_bytes(msgspec.json.encode(_parse_facts(source)))

    folder = cache.get("source-facts", "facts about a source", {"source": source.digest}, record)
    return msgspec.json.decode((folder / "facts.json").read_bytes(), type=GdbFacts)


def _parse_facts(source: Source) -> GdbFacts:
    url, hint = source.origin["url"], "name a GDB release's tarball, or a commit of binutils-gdb"
    try:
        texts = _read_members(source.tarball)
    except (tarfile.TarError, EOFError, ValueError, lzma.LZMAError, zlib.error) as error:
        raise BadInput(f"cannot use the source from {url}: {error}", hint=hint) from error
    if not (version := re.match(r"\s*([0-9][\w.+~-]{0,60})", texts.get(_VERSION, ""), re.ASCII)):
        if _SERIES in texts:
            hint = "this is a Debian packaging tree: build it with `gdbproof package PATH`"
        raise BadInput(f"the source from {url} is not GDB: it has no {_VERSION}", hint=hint)
    needs = re.search(r"amd-dbgapi >= ([0-9.]+)", texts.get(_CONFIGURE, ""))
    return GdbFacts(version[1].replace(".DATE", ""), needs[1] if needs else None, _SERIES in texts)


def _read_members(tarball: Path) -> dict[str, str]:
    texts = {}
    with tarfile.open(tarball) as tar:
        for member in checked_members(tar, UNPACKED_LIMIT, MEMBER_LIMIT):
            name = "/".join(PurePosixPath(member.name).parts[1:])
            if name in _WANTED and member.isfile() and (content := tar.extractfile(member)):
                texts[name] = content.read(MIB).decode(errors="replace")
    return texts

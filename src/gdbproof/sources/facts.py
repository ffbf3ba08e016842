"""Reading a GDB source tarball's version and requirements."""

import lzma
import re
import tarfile
import zlib
from pathlib import Path, PurePosixPath

import msgspec

from gdbproof.cache import Cache
from gdbproof.errors import BadInput
from gdbproof.sources.origins import Source
from gdbproof.support.files import GIB, MIB
from gdbproof.support.tarballs import checked_members

UNPACKED_LIMIT = 8 * GIB
MEMBER_LIMIT = 1_000_000
_WANTED = _VERSION, _CONFIGURE, _SERIES = "gdb/version.in", "gdb/configure.ac", "debian/patches/series"


class GdbFacts(msgspec.Struct, frozen=True):
    version: str
    dbgapi_at_least: str | None
    """What its configure asks for; None if this GDB predates the feature."""
    has_debian_patches: bool = False


def survey(cache: Cache, source: Source) -> GdbFacts:
    """Check that the tarball is GDB and safe to unpack, and read its facts. The answer is cached."""

    def record(folder: Path) -> None:
        (folder / "facts.json").write_bytes(msgspec.json.encode(_read_facts(source)))

    folder = cache.get("source-facts", "facts about a source", {"source": source.digest}, record)
    return msgspec.json.decode((folder / "facts.json").read_bytes(), type=GdbFacts)


def _read_facts(source: Source) -> GdbFacts:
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

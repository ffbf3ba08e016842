"""The artifact: a relocatable tarball of one folder, whose first member is its provenance."""

import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from gdbproof.errors import BadInput
from gdbproof.provenance import Provenance
from gdbproof.recipe import Package
from gdbproof.support.files import GIB, MIB, check_file
from gdbproof.support.tarballs import checked_members, leaves_folder

SIZE_LIMIT = 2 * GIB
UNPACKED_LIMIT = 8 * GIB
MEMBER_LIMIT = 100_000
TOP = "gdb"
PROVENANCE = f"{TOP}/provenance.json"

Relation = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9][A-Za-z0-9.+~:()<=>| -]+\Z")]


class Needs(msgspec.Struct, frozen=True):
    """The part of the provenance that says where the artifact runs."""

    format: Literal[1]
    recipe: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*\Z")]
    suite: str
    depends: tuple[Package, ...]
    relations: tuple[Relation, ...] = ()
    """`depends` with version bounds and alternatives. Older artifacts have none."""
    cpu: Literal["amd64", "arm64", "ppc64el"] = "amd64"


@dataclass(frozen=True)
class Artifact:
    path: Path
    needs: Needs
    provenance: Provenance

    @classmethod
    def read(cls, path: Path, *, trusted: bool = False) -> "Artifact":
        """Unless it is `trusted`, every member is checked to unpack inside the artifact's folder."""
        check_file(path, "artifact", SIZE_LIMIT)
        try:
            with tarfile.open(path, "r:gz") as tar:
                first = tar.next()
                if (
                    not first
                    or first.name != PROVENANCE
                    or not (content := first.isfile() and tar.extractfile(first))
                ):
                    raise ValueError(f"it does not begin with {PROVENANCE}")
                provenance = msgspec.json.decode(content.read(16 * MIB), type=dict[str, Any])
                if not trusted:
                    _check_members(tar)
            return cls(path, msgspec.convert(provenance, Needs), msgspec.convert(provenance, Provenance))
        except (tarfile.TarError, EOFError, OSError, ValueError, zlib.error, msgspec.DecodeError) as error:
            raise BadInput(
                f"{path} is not a whole gdbproof artifact: {error}",
                hint="name the .tar.gz that `gdbproof build` left in its output folder",
            ) from error


def _check_members(tar: tarfile.TarFile) -> None:
    for member in checked_members(tar, UNPACKED_LIMIT, MEMBER_LIMIT):
        if member.isdev() or leaves_folder(member.linkname):
            raise ValueError(f"{member.name} would reach outside its folder")

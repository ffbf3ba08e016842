"""From a suite or a .dsc to the debdiff."""

from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path

from gdbproof.containers import images
from gdbproof.deb.debdiff.change import DBGAPI_MINIMUM, DBGAPI_PACKAGE, Change, enabled_package
from gdbproof.deb.debdiff.source import PackagingFile, SourcePackage, read_source_package
from gdbproof.deb.debdiff.suite import Dbgapi, open_suite
from gdbproof.deb.debdiff.unified import unified_diff
from gdbproof.deb.maintainer import find_maintainer
from gdbproof.errors import BadInput
from gdbproof.platform import Platform
from gdbproof.support import progress
from gdbproof.support.archive import Archive
from gdbproof.support.files import write_atomically
from gdbproof.workspace import Workspace


@dataclass(frozen=True)
class Request:
    dsc: Path | None
    suite: str | None
    """Where the source comes from, or what the .dsc is meant for."""
    source_version: str | None
    package: str


@dataclass(frozen=True)
class Proposal:
    source: SourcePackage
    suite: str | None
    dbgapi: Dbgapi
    change: Change
    edited: Mapping[str, str]
    """The new text of each file that changes."""

    @property
    def debdiff(self) -> str:
        return unified_diff(f"gdb-{self.source.upstream_version}", self.source.texts(), self.edited)

    @property
    def packaging(self) -> dict[str, PackagingFile]:
        """All of debian/ after the change, with the edited files last."""
        kept = {name: file for name, file in self.source.packaging.items() if name not in self.edited}
        return kept | {
            name: PackagingFile(text.encode(), text.startswith("#!")) for name, text in self.edited.items()
        }

    @property
    def added_lines(self) -> int:
        return self.debdiff.count("\n+") - len(self.edited)

    @property
    def warning(self) -> str | None:
        if self.dbgapi.is_new_enough:
            return None
        need = f"gdb {self.source.version} needs {DBGAPI_PACKAGE} {DBGAPI_MINIMUM.rstrip('~')} or later"
        if not self.suite:
            return f"{need}, which trixie does not have; --suite checks the suite that you will build in"
        return (
            f"{need}, and {self.suite} has {self.dbgapi.version or 'none'}, so the patched package "
            "will not build there as it is. Upload a newer rocdbgapi first, or make the change in sid. "
            "--build packages a new enough amd-dbgapi, and builds with that."
        )

    def write(self, path: Path) -> None:
        write_atomically(path, self.debdiff)


def propose(workspace: Workspace, request: Request) -> Proposal:
    if request.suite:
        images.platform_image(
            Platform(request.suite), Archive()
        )  # A bad name is refused before anything else.
    source = read_source_package(request.dsc) if request.dsc else None
    author = find_maintainer()
    dbgapi = Dbgapi()
    if request.suite:
        with open_suite(workspace, request.suite) as suite:
            dbgapi = suite.dbgapi()
            source = source or read_source_package(
                suite.download_gdb(request.source_version, workspace.out / "original")
            )
    assert source
    files = source.texts()
    if (enabled := enabled_package(files["debian/rules"])) and enabled != request.package:
        raise BadInput(
            f"gdb {source.version} already turns the feature on, but in {enabled}",
            hint=f"pass --in {enabled}, or start from the source package without the change",
        )
    change = Change(request.package, dbgapi.architectures, author, formatdate(localtime=True))
    proposal = Proposal(source, request.suite, dbgapi, change, change.apply(files))
    if proposal.warning:
        progress.warn(proposal.warning)
    return proposal

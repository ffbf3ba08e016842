"""`debdiff --build`: from the debdiff to packages that have passed their tests."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from gdbproof.deb.debdiff.autopkgtest import Autopkgtest
from gdbproof.deb.debdiff.packages import DEBDIFF, Builder, build_environment
from gdbproof.deb.debdiff.proposal import Proposal, Request, propose
from gdbproof.deb.debdiff.source import write_packaging
from gdbproof.errors import BadInput
from gdbproof.platform import Platform
from gdbproof.results import Check, Report, with_checks
from gdbproof.support import progress
from gdbproof.support.changesfile import read_changes
from gdbproof.support.debfile import read_deb
from gdbproof.support.files import sha256
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.packages import packages_target
from gdbproof.testbed.provision import check_gpu_first
from gdbproof.workflows.verify import check_options, verify_target
from gdbproof.workspace import Workspace

_DBGAPI_LIBRARY = "librocm-dbgapi0"


def build_and_prove(
    workspace: Workspace, name: str, request: Request, jobs: int | None, options: VerifyOptions
) -> Report:
    out, suite = workspace.out, request.suite
    assert suite
    check_options(options, for_packages=True)
    proposal = propose(workspace, request)
    debdiff = out / f"{name}.debdiff"
    proposal.write(debdiff)
    progress.say(f"wrote {debdiff}")
    check_gpu_first(workspace, Platform(suite), options)

    builder = Builder(workspace, proposal, suite, jobs)
    dbgapi = _deliver(None if proposal.dbgapi.is_new_enough else builder.dbgapi(), out / "dbgapi")
    built = builder.gdb(_installable(dbgapi))
    gdb = _deliver(built, out / "packages")
    shutil.copyfile(built / DEBDIFF, debdiff)
    debs = _installable(gdb) + [deb for deb in _installable(dbgapi) if deb.name.startswith(_DBGAPI_LIBRARY)]

    tests = _autopkgtests(workspace, proposal, suite, debs, options)
    # gdb passes the feature on to gdb-multiarch, so with no --expect both must have it.
    if request.package != "gdb" and not options.expect:
        options = replace(options, expect=(request.package,))
    target = packages_target([*map(str, debs), f"apt:{suite}"], workspace, options)
    target = replace(target, name=name)
    report = verify_target(workspace, target, options)

    provenance = {
        "source": {"version": proposal.source.version, "dsc_sha256": sha256(proposal.source.dsc)},
        "debdiff": {"sha256": sha256(debdiff), "package": request.package, "warning": proposal.warning},
        "build_environment": build_environment(),
    }
    return structs.replace(
        with_checks(report, (*report.checks, *tests)),
        provenance=report.provenance | provenance,
        artifacts=tuple(str(path.relative_to(out)) for path in (debdiff, *dbgapi[:1], gdb[0], *debs)),
    )


def _autopkgtests(
    workspace: Workspace, proposal: Proposal, suite: str, debs: Sequence[Path], options: VerifyOptions
) -> list[Check]:
    with tempfile.TemporaryDirectory() as tree:
        write_packaging(Path(tree), proposal.packaging)
        autopkgtest = Autopkgtest(workspace, suite, Path(tree), options)
        checks = autopkgtest.check_patched(debs)
        return [*checks, autopkgtest.check_unpatched()] if proposal.edited else checks


def _deliver(built: Path | None, destination: Path) -> list[Path]:
    """Copy a build out of the cache, in place of an earlier one. Its .changes file comes first."""
    for earlier in destination.glob("*.changes"):
        with suppress(BadInput):  # Files that have been changed since are the user's, and stay.
            for file in (*read_changes(earlier), earlier):
                file.unlink()
    if not built:
        return []
    changes = next(built.glob("*.changes"))
    destination.mkdir(exist_ok=True)
    return [Path(shutil.copy(file, destination)) for file in (changes, *read_changes(changes))]


def _installable(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if file.suffix == ".deb" and not read_deb(file).is_debug_symbols]

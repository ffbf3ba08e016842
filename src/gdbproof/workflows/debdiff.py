"""`gdbproof debdiff`: write the change to Debian's gdb and, with --build, build and test its packages."""

import glob
from pathlib import Path

from msgspec.structs import replace

from gdbproof.checking.options import VerifyOptions
from gdbproof.cleaning.sweep import keep_within_limit
from gdbproof.deb import dbgapi
from gdbproof.deb.autopkgtest import Autopkgtest
from gdbproof.deb.builder import Builder
from gdbproof.deb.debdiff.proposal import Proposal, Request, propose
from gdbproof.deb.delivery import check_room, deliver, remove_packages
from gdbproof.deb.settings import BuildSettings, user_variables
from gdbproof.provenance import DebdiffRecord, Provenance, SourceRecord
from gdbproof.report.files import REPORT_FILES
from gdbproof.results import Report, with_checks
from gdbproof.support import progress
from gdbproof.support.files import sha256
from gdbproof.testbed.provision import check_gpu_first
from gdbproof.workflows.package import Packages, expecting, verify_packages
from gdbproof.workspace import Workspace


def write_debdiff(workspace: Workspace, request: Request, path: Path) -> Proposal:
    """The reports and packages of an earlier debdiff go too, unless this one is the same."""
    outputs = workspace.outputs
    earlier = outputs.is_ours(path.name) and sha256(path)
    outputs.remove(glob.escape(path.name))
    try:
        proposal = propose(workspace, request)
        outputs.write(path.name, proposal.debdiff)
    finally:
        if not (outputs.is_ours(path.name) and earlier == sha256(path)):
            outputs.remove(*REPORT_FILES, "transcripts/*")
            remove_packages(workspace)
    for warning in proposal.warnings:
        progress.warn(warning)
    return proposal


def build_debdiff(
    workspace: Workspace, request: Request, path: Path, jobs: int | None, options: VerifyOptions
) -> Report:
    platform = request.build_platform
    assert platform
    remove_packages(workspace)
    proposal = write_debdiff(workspace, request, path)
    progress.say(f"wrote {path}")
    check_gpu_first(workspace, platform, options.testbed)

    # The packages for all architectures, gdb-source and gdb-minimal, hold no GDB.
    settings = BuildSettings("source,any", {"DEB_BUILD_OPTIONS": "nocheck", **user_variables()})
    builder = Builder(workspace, platform, settings, jobs)
    builder, dbgapi_files = dbgapi.supply(builder, needed=not proposal.dbgapi.is_new_enough)
    with proposal.patched_tree() as tree:
        check_room(workspace.outputs, tree, platform, "packages")
        source = builder.source_package(tree, proposal.source.orig_tarballs)
    packages = Packages(
        builder, source, deliver(workspace.outputs, builder.build(source), "packages"), dbgapi_files
    )
    keep_within_limit(workspace)

    autopkgtest = Autopkgtest(workspace, platform, source, options.testbed.gpu)
    tests = autopkgtest.check(packages.debs)
    if proposal.adds_feature:
        tests.append(autopkgtest.check_unpatched())
    report = verify_packages(packages, path.stem, expecting(request.package, options))

    provenance = Provenance(
        source=SourceRecord(version=str(proposal.source.version), dsc_sha256=sha256(proposal.source.dsc)),
        debdiff=DebdiffRecord(
            sha256(path), request.package, proposal.dbgapi_warning, tuple(proposal.warnings)
        ),
        build_environment=dict(settings.env),
    )
    files = (path, *dbgapi_files[:1], packages.files[0], *(deb.path for deb in packages.debs))
    return replace(
        with_checks(report, (*report.checks, *tests)),
        provenance=report.provenance | provenance,
        artifacts=tuple(str(file.relative_to(workspace.out)) for file in files),
    )

import pytest

from gdbproof.deb.architectures import feature
from gdbproof.provenance import ArchitectureRecord, Provenance
from gdbproof.report.summary import Summary
from gdbproof.results import make_report

ON = "--with-amd-dbgapi --enable-targets=aarch64-linux-gnu,amdgcn-amd-amdhsa"


@pytest.mark.parametrize(
    ("variants", "has_library", "expected"),
    [
        ([ON, f"{ON} --enable-targets=all"], True, "on"),
        ([ON], None, "on"),
        ([ON], False, "fails"),
        (["--prefix=/usr", "--enable-targets=all"], True, "on"),
        (["--prefix=/usr", "--enable-targets=all"], False, "off"),
        (["--with-amd-dbgapi"], True, "off"),  # The bug: amdgcn is not among the targets.
        ([f"{ON} --without-amd-dbgapi"], True, "off"),
        ([], True, "unknown"),
    ],
)
def test_the_feature_is_decided_as_configure_does(variants, has_library, expected):
    assert feature(variants, has_library) == expected


def test_what_was_not_built_is_not_shown():
    records = [ArchitectureRecord(cpu=cpu, build_depends="met", feature="on") for cpu in ("arm64", "ppc64el")]
    about = Provenance(other_architectures=tuple(records), empty_packages=("gdb-multiarch",))
    assert Summary(make_report("gdb", provenance=about)).not_shown[-2:] == [
        "that gdb-multiarch works: this build leaves it empty, so it was not checked",
        "that it builds on arm64, ppc64el, where Build-Depends can be met, and the feature would be on",
    ]
